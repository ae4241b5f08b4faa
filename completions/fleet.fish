# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_fleet_global_optspecs
    string join \n json format= q/quiet color= reveal dir= config= h/help V/version
end

function __fish_fleet_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_fleet_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_fleet_using_subcommand
    set -l cmd (__fish_fleet_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c fleet -n "__fish_fleet_needs_command" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_needs_command" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_needs_command" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_needs_command" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_needs_command" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_needs_command" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_needs_command" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_needs_command" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_needs_command" -s V -l version -d 'Print version'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "pause" -d 'Freeze every job, and let nothing start'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "resume" -d 'Let paused jobs go on'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "ps" -d 'Is it running?'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "stalled" -d 'Is all work moving?'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "mem" -d 'Is each job or application within its memory limit?'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "budget" -d 'Is each run, helpers included, within its ceilings?'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "run" -d 'Run a command as a job that owns everything it starts'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "stop" -d 'End it, all of it'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "wait" -d 'Block until it has ended'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "ensure" -d 'Start it if it is certainly not running; never kills'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "recycle" -d 'Replace it with an identical fresh one'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "reset" -d 'Clear a name\'s restart fuse, its hold after a stop, or its loss'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "pool" -d 'Cap how many jobs run at once, and show who holds and who waits'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "status" -d 'Is all well? Every check, on one screen'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "log" -d 'Show what every action did'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "drill" -d 'Press the stop button for real, and put everything back'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "gate" -d 'May work start?'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "beat" -d 'Say, from inside a job, that it is making progress'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "spend" -d 'Declare, from inside a job, tokens or dollars that no agent\'s log shows'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "note" -d 'Record a decision in the journal'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "doctor" -d 'Can fleet see and act from here?'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "hook" -d 'Put Claude Code and its sub-agents under the job they run in'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "units" -d 'Write systemd units for the stop button and the scheduled checks'
complete -c fleet -n "__fish_fleet_needs_command" -f -a "completions" -d 'Print the completions for a shell'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l reason -d 'Why, for whoever finds the fleet paused' -r
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l for -d 'Lift the pause after this long' -r
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l job -d 'Pause this one name only' -r
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l fallback -d 'A shell command that sets the switch, for when the write is refused [default: pause-fallback, else the unit]' -r
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l drain -d 'Let running jobs and their helpers finish'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l agents -d 'Also freeze your own coding agents that run outside any job'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -l until-idle -d 'Let `fleet resume --if-idle` lift it'
complete -c fleet -n "__fish_fleet_using_subcommand pause" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l job -d 'Lift the pause of this one name' -r
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l if-idle -d 'Lift only a pause made with --until-idle, after this long with no terminal input and little CPU use' -r
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l fallback -d 'A shell command that clears the switch, for when the write is refused [default: resume-fallback, else the unit]' -r
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand resume" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand resume" -l force -d 'Resume even from inside a job'
complete -c fleet -n "__fish_fleet_using_subcommand resume" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l job -d 'That job only' -r
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l pid -d 'That process' -r
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l match -d 'Processes whose whole command line matches, less fleet\'s own ancestors and other queries' -r
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l arg -d 'Only those with this as one whole argument' -r
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l user -d 'Only this user\'s' -r
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l cwd -d 'Only those working in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l jobs -d 'All jobs'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l agents -d 'Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l others -d 'Leave out fleet\'s own ancestors and their subshells: is another copy of me running?'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l tree -d 'Indent children under their parents'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l pids -d 'Print only pids, one a line'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -l why -d 'Say why each process matched, and which near misses did not'
complete -c fleet -n "__fish_fleet_using_subcommand ps" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l watch -d 'Check only this watch from the config' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l linger -d 'How long a job\'s leftovers may be idle before it counts as lingering' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l allow-empty -d 'Accept having nothing to watch, which is otherwise "could not tell"'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -l why -d 'Show how each item stands, and the evidence for that'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -f -a "wants" -d 'Has an item been due for the whole window, with nothing even trying it?'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -f -a "tasks" -d 'Did a task begin more than a window ago, and never end?'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and not __fish_seen_subcommand_from wants tasks file" -f -a "file" -d 'Has a file stopped changing?'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l id -d 'An item\'s id: FIELD or FIELD~REGEX; in an object of records, its key will do' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l due -d 'What makes an item due, such as \'hunger>=70\'; all must hold [default: every item is due]' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l since -d 'The field that says when it became due [default: when fleet first saw it due]' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l items -d 'Where the items are, if they are nested in a JSON document' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l items-pattern -d 'For a queue in plain text: a pattern whose named groups are the fields' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l log -d 'The log of attempts, with its rotated and gzipped parts' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l time -d 'The field that holds a record\'s time' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l where -d 'What makes a record an attempt, whatever came of it; all must hold [default: every record is]' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l log-id -d 'Which item an attempt is for: FIELD or FIELD~REGEX [default: the field of --id]' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l pattern -d 'For a log in plain text: a pattern whose named groups are the fields' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l window -d 'How long an item may be due with no attempt' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l allow-empty -d 'Accept an empty queue, and a log with no attempt in it yet'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -l why -d 'Show how each item stands, and the evidence for that'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from wants" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l log -d 'More parts of the log' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l id -d 'A task\'s id: FIELD or FIELD~REGEX' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l time -d 'The field that holds a record\'s time' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l begin -d 'What makes a record a task\'s beginning; all must hold' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l end -d 'What makes a record a task\'s end; any one will do' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l where -d 'Look only at records for which all of these hold' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l items -d 'Where the records are, if they are nested in a JSON document' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l pattern -d 'For plain text: a pattern whose named groups are the fields' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l window -d 'How long a task may take' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l allow-empty -d 'Accept a log in which no task has begun yet'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -l why -d 'Show how each item stands, and the evidence for that'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from tasks" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l window -d 'How long it may go without changing' -r
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -l why -d 'Show how each item stands, and the evidence for that'
complete -c fleet -n "__fish_fleet_using_subcommand stalled; and __fish_seen_subcommand_from file" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l job -d 'That job only' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l pid -d 'That process' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l match -d 'Processes whose whole command line matches, less fleet\'s own ancestors and other queries' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l arg -d 'Only those with this as one whole argument' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l user -d 'Only this user\'s' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l cwd -d 'Only those working in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l limit -d 'The limit for each unit, such as 2G; or `unlimited` [default: a job\'s --max-mem]' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l for -d 'Count a unit as over only once it has been seen over for this long, across invocations' -r
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l jobs -d 'All jobs'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l agents -d 'Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l others -d 'Leave out fleet\'s own ancestors and their subshells: is another copy of me running?'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -l allow-empty -d 'Accept a selector that matches nothing, which is otherwise "could not tell"'
complete -c fleet -n "__fish_fleet_using_subcommand mem" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l job -d 'That job only' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l pid -d 'That process' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l match -d 'Processes whose whole command line matches, less fleet\'s own ancestors and other queries' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l arg -d 'Only those with this as one whole argument' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l user -d 'Only this user\'s' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l cwd -d 'Only those working in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l logs -d 'Total agents\' logs with no job at all: those in these places, or else in their usual ones' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l since -d 'With --logs: only what was spent from this long ago on' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l max-time -d 'The most time it may take, pauses aside, such as 8h; or `unlimited`' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l max-cpu -d 'The most CPU time that it and its helpers, living or ended, may use' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l max-procs -d 'The most processes it may have at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l max-tokens -d 'The most tokens that its agents and helpers may use, cached ones included, such as 5M' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l max-cost -d 'The most that they may spend, in US dollars at list price' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l max-helpers -d 'The most nested jobs and sub-agents it may start, in total; or `none`' -r
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l jobs -d 'All jobs'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l agents -d 'Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l others -d 'Leave out fleet\'s own ancestors and their subshells: is another copy of me running?'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -l allow-empty -d 'Accept a selector that matches nothing, which is otherwise "could not tell"'
complete -c fleet -n "__fish_fleet_using_subcommand budget" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand run" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand run" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand run" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand run" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand run" -l name -d 'The job\'s name; several jobs may share one [default: the program]' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l cwd -d 'Run it in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand run" -l env -d 'Set a variable for it' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l output -d 'When detached: append its output here [default: output/NAME.log in the state directory]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand run" -l report -d 'Write the job\'s final totals here, as JSON' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand run" -l leftovers -d 'What to do about processes that outlive the command' -r -f -a "wait\t'Wait until they end'
stop\t'Stop them'
fail\t'Stop them, and exit 1'"
complete -c fleet -n "__fish_fleet_using_subcommand run" -l on-pause -d 'What a pause does to this job [default: freeze]' -r -f -a "freeze\t'Freeze it'
finish\t'Let it and its helpers run to their end, but do not start it during a pause'
ignore\t'Start and run it whatever the switch says'"
complete -c fleet -n "__fish_fleet_using_subcommand run" -l beat -d 'Expect `fleet beat` at least this often; `fleet stalled` reports silence' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l on-silence -d 'What to do when a heartbeat is overdue' -r -f -a "report\t'Leave it to `fleet stalled`'
stop\t'Stop the job, and exit 124'
recycle\t'Replace its processes with fresh ones'"
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-starts -d 'The most restarts in any stretch of time this long; or `unlimited` [default: 4/1h, or a recycled job\'s own]' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l cooldown -d 'The least time between restarts; for `run`, also since the name\'s last run ended [default: 5m for ensure, else none]' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l pool -d 'Take a slot in this pool first. Every job inside it then does too' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l wait -d 'How long to wait for a slot; or `none`, `unlimited` [default: as its parent, else unlimited]' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l through -d 'Take no slot, and make every PROGRAM that a descendant starts from PATH take one' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-time -d 'The most time it may take, pauses aside, such as 8h; or `unlimited`' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-cpu -d 'The most CPU time that it and its helpers, living or ended, may use' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-procs -d 'The most processes it may have at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-tokens -d 'The most tokens that its agents and helpers may use, cached ones included, such as 5M' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-cost -d 'The most that they may spend, in US dollars at list price' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-helpers -d 'The most nested jobs and sub-agents it may start, in total; or `none`' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l max-mem -d 'The most memory that all its processes together may hold, such as 4G' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l mem-for -d 'How long it may stay over --max-mem; `none` acts at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l on-limit -d 'What to do when a limit is passed' -r -f -a "stop\t'Stop the job, and exit 124'
recycle\t'For memory and process count, replace its processes with fresh ones; otherwise stop'
report\t'Say so on stderr and in the journal, and let it run'"
complete -c fleet -n "__fish_fleet_using_subcommand run" -l grace -d 'When fleet ends the job: how long after TERM to send KILL; `none` sends KILL at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand run" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand run" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand run" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand run" -l detach -d 'Return once the command has started, and log its output to a file'
complete -c fleet -n "__fish_fleet_using_subcommand run" -l single -d 'Refuse to start if a job of this name is running'
complete -c fleet -n "__fish_fleet_using_subcommand run" -l beat-on-output -d 'Count any output as a heartbeat'
complete -c fleet -n "__fish_fleet_using_subcommand run" -l shim
complete -c fleet -n "__fish_fleet_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l job -d 'That job only' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l pid -d 'That process' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l match -d 'Processes whose whole command line matches, less fleet\'s own ancestors and other queries' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l arg -d 'Only those with this as one whole argument' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l user -d 'Only this user\'s' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l cwd -d 'Only those working in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l grace -d 'How long after TERM to send KILL; `none` sends KILL at once [default: 10s, or a job\'s own if longer]' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l if-over -d 'Act only on the units whose memory is proven to be over this' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l for -d 'With --if-over: only once seen over for this long, across invocations' -r
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l jobs -d 'All jobs'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l agents -d 'Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l others -d 'Leave out fleet\'s own ancestors and their subshells: is another copy of me running?'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l allow-empty -d 'Accept a selector that matches nothing, which is otherwise "could not tell"'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l all -d 'Act on every tree that matches, even if there are several outside jobs'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -l dry-run -d 'Make every check and list every process, but do nothing'
complete -c fleet -n "__fish_fleet_using_subcommand stop" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l job -d 'That job only' -r
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l pid -d 'That process' -r
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l match -d 'Processes whose whole command line matches, less fleet\'s own ancestors and other queries' -r
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l arg -d 'Only those with this as one whole argument' -r
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l user -d 'Only this user\'s' -r
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l cwd -d 'Only those working in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l timeout -d 'Give up after this long' -r
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l jobs -d 'All jobs'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l agents -d 'Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l others -d 'Leave out fleet\'s own ancestors and their subshells: is another copy of me running?'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -l allow-empty -d 'Accept a selector that matches nothing, which is otherwise "could not tell"'
complete -c fleet -n "__fish_fleet_using_subcommand wait" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l program -d 'Count any process of this program as it [default: the command\'s program, with its arguments]' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l user -d 'Count only this user\'s, which under hidepid is all that can be known' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l ready -d 'A shell command that succeeds if it is ready. Failing is reported, and is never a reason to restart' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l ready-timeout -d 'How long that may take' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l name -d 'The job\'s name; several jobs may share one [default: the program]' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l cwd -d 'Run it in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l env -d 'Set a variable for it' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l output -d 'When detached: append its output here [default: output/NAME.log in the state directory]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l report -d 'Write the job\'s final totals here, as JSON' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l leftovers -d 'What to do about processes that outlive the command' -r -f -a "wait\t'Wait until they end'
stop\t'Stop them'
fail\t'Stop them, and exit 1'"
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l on-pause -d 'What a pause does to this job [default: freeze]' -r -f -a "freeze\t'Freeze it'
finish\t'Let it and its helpers run to their end, but do not start it during a pause'
ignore\t'Start and run it whatever the switch says'"
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l beat -d 'Expect `fleet beat` at least this often; `fleet stalled` reports silence' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l on-silence -d 'What to do when a heartbeat is overdue' -r -f -a "report\t'Leave it to `fleet stalled`'
stop\t'Stop the job, and exit 124'
recycle\t'Replace its processes with fresh ones'"
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-starts -d 'The most restarts in any stretch of time this long; or `unlimited` [default: 4/1h, or a recycled job\'s own]' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l cooldown -d 'The least time between restarts; for `run`, also since the name\'s last run ended [default: 5m for ensure, else none]' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l pool -d 'Take a slot in this pool first. Every job inside it then does too' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l wait -d 'How long to wait for a slot; or `none`, `unlimited` [default: as its parent, else unlimited]' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l through -d 'Take no slot, and make every PROGRAM that a descendant starts from PATH take one' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-time -d 'The most time it may take, pauses aside, such as 8h; or `unlimited`' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-cpu -d 'The most CPU time that it and its helpers, living or ended, may use' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-procs -d 'The most processes it may have at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-tokens -d 'The most tokens that its agents and helpers may use, cached ones included, such as 5M' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-cost -d 'The most that they may spend, in US dollars at list price' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-helpers -d 'The most nested jobs and sub-agents it may start, in total; or `none`' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l max-mem -d 'The most memory that all its processes together may hold, such as 4G' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l mem-for -d 'How long it may stay over --max-mem; `none` acts at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l on-limit -d 'What to do when a limit is passed' -r -f -a "stop\t'Stop the job, and exit 124'
recycle\t'For memory and process count, replace its processes with fresh ones; otherwise stop'
report\t'Say so on stderr and in the journal, and let it run'"
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l grace -d 'When fleet ends the job: how long after TERM to send KILL; `none` sends KILL at once' -r
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l dry-run -d 'Say what is not running, and start nothing'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l beat-on-output -d 'Count any output as a heartbeat'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l shim
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l detach -d 'Return once the command has started, and log its output to a file'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -l single -d 'Refuse to start if a job of this name is running'
complete -c fleet -n "__fish_fleet_using_subcommand ensure" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l job -d 'That job only' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l pid -d 'That process' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l match -d 'Processes whose whole command line matches, less fleet\'s own ancestors and other queries' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l arg -d 'Only those with this as one whole argument' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l user -d 'Only this user\'s' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l cwd -d 'Only those working in this directory' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l grace -d 'How long after TERM to send KILL; `none` sends KILL at once [default: 10s, or a job\'s own if longer]' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l if-over -d 'Act only on the units whose memory is proven to be over this' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l for -d 'With --if-over: only once seen over for this long, across invocations' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l max-starts -d 'The most restarts in any stretch of time this long; or `unlimited` [default: 4/1h, or a recycled job\'s own]' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l cooldown -d 'The least time between restarts; for `run`, also since the name\'s last run ended [default: 5m for ensure, else none]' -r
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l jobs -d 'All jobs'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l agents -d 'Coding agents: Claude Code, Codex, Gemini CLI, OpenCode and Aider'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l others -d 'Leave out fleet\'s own ancestors and their subshells: is another copy of me running?'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l allow-empty -d 'Accept a selector that matches nothing, which is otherwise "could not tell"'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l all -d 'Act on every tree that matches, even if there are several outside jobs'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -l dry-run -d 'Make every check and list every process, but do nothing'
complete -c fleet -n "__fish_fleet_using_subcommand recycle" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand reset" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand reset" -l force -d 'Reset a fuse or a hold even from inside a job'
complete -c fleet -n "__fish_fleet_using_subcommand reset" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and not __fish_seen_subcommand_from set" -f -a "set" -d 'Declare a pool, or resize it while it is in use'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l lend -d 'Let a holder lend its slot to one child at a time, rather than refuse children in a deadlock'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l force -d 'Enlarge it even from inside a job'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand pool; and __fish_seen_subcommand_from set" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand status" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand status" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand status" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand status" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand status" -l every -d 'Say that this check is scheduled this often, so that its silence is a finding; `unlimited` retires it' -r
complete -c fleet -n "__fish_fleet_using_subcommand status" -l watch -d 'Show it again and again, this often' -r
complete -c fleet -n "__fish_fleet_using_subcommand status" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand status" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand status" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand status" -l changes -d 'Print only if the findings differ from those of the last such call. It counts as a scheduled check'
complete -c fleet -n "__fish_fleet_using_subcommand status" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand log" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand log" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand log" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand log" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand log" -l since -d 'Only entries from this long ago on' -r
complete -c fleet -n "__fish_fleet_using_subcommand log" -l job -d 'Only entries about this job' -r
complete -c fleet -n "__fish_fleet_using_subcommand log" -l output -d 'Print this detached job\'s output instead of the journal' -r
complete -c fleet -n "__fish_fleet_using_subcommand log" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand log" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand log" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand log" -l failed -d 'Only what failed, was refused, or could not be told'
complete -c fleet -n "__fish_fleet_using_subcommand log" -l summary -d 'Each run, how it ended and what it used; then each pause, recycle, stall and decision [default: --since 24h]'
complete -c fleet -n "__fish_fleet_using_subcommand log" -l follow -d 'Go on printing entries as they are written'
complete -c fleet -n "__fish_fleet_using_subcommand log" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l fallback -d 'As for `fleet pause`' -r
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l resume-fallback -d 'As --fallback is for `fleet resume`' -r
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand drill" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand drill" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand drill" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l job -d 'Also heed a pause of this one name' -r
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l wait -d 'Block for up to this long until it is open; or `none`, `unlimited`' -r
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand gate" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand gate" -l systemd -d 'Exit 255 for "could not tell", which ExecCondition= treats as a failure and not a skip'
complete -c fleet -n "__fish_fleet_using_subcommand gate" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l job -d 'Beat for the running jobs of this name [default: the jobs around the caller]' -r
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand beat" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand beat" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand beat" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l tokens -d 'How many tokens were used' -r
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l cost -d 'What it cost, in US dollars' -r
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l helper -d 'Who spent it, for `fleet budget` [default: the job\'s name]' -r
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l model -d 'On which model' -r
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand spend" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand spend" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand spend" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand note" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand note" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand note" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand note" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand note" -l why -d 'Why' -r
complete -c fleet -n "__fish_fleet_using_subcommand note" -l rejected -d 'Something that was considered and not done; may be repeated' -r
complete -c fleet -n "__fish_fleet_using_subcommand note" -l job -d 'The job that it is about [default: the one that the caller is inside]' -r
complete -c fleet -n "__fish_fleet_using_subcommand note" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand note" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand note" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand note" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand hook" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand hook" -l settings -d 'Print the settings that install this hook'
complete -c fleet -n "__fish_fleet_using_subcommand hook" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c fleet -n "__fish_fleet_using_subcommand units" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand units" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand units" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand units" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand units" -l out -d 'The directory to write them to' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand units" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand units" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand units" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand units" -l system -d 'For the system manager, where they can be confined to writing the switch\'s directory'
complete -c fleet -n "__fish_fleet_using_subcommand units" -s h -l help -d 'Print help'
complete -c fleet -n "__fish_fleet_using_subcommand completions" -l format -d 'How to print the answer' -r -f -a "text\t''
json\t''
prometheus\t''
nagios\t''"
complete -c fleet -n "__fish_fleet_using_subcommand completions" -l color -d 'When to colour the verdict' -r -f -a "auto\t''
always\t''
never\t''"
complete -c fleet -n "__fish_fleet_using_subcommand completions" -l dir -d 'The state directory [default: FLEET_DIR, else the enclosing job\'s, else ~/.local/state/fleet]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand completions" -l config -d 'The config [default: FLEET_CONFIG, else the enclosing job\'s, else ~/.config/fleet/fleet.toml]' -r -F
complete -c fleet -n "__fish_fleet_using_subcommand completions" -l json -d 'Print one JSON object; short for --format json'
complete -c fleet -n "__fish_fleet_using_subcommand completions" -s q -l quiet -d 'Print only problems and starts, as cron wants'
complete -c fleet -n "__fish_fleet_using_subcommand completions" -l reveal -d 'Show values that look like credentials, which are otherwise masked'
complete -c fleet -n "__fish_fleet_using_subcommand completions" -s h -l help -d 'Print help'
