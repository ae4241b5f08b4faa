#!/usr/bin/env python3
"""Stands in for the coding agent that it is named after, writing logs of that agent's shape.

Its arguments are steps. `reply` and `sub=NAME` each log a response of 100,000 input tokens, in the
main thread and in a sub-agent. `pidfile` announces it as Claude Code does, `id=ID` picks its session,
`say=FILE` writes that file, `until=FILE` waits for one, `start=COMMAND` runs that as a child, and `loop`
spends through sub-agents for a minute.
"""
import datetime, hashlib, json, os, re, sys, time, uuid

agent, steps, cwd, home = os.path.basename(sys.argv[0]), sys.argv[1:], os.getcwd(), os.environ["HOME"]
session = steps[1] if steps[0] == "--session-id" else next((s[3:] for s in steps if s.startswith("id=")), str(uuid.uuid4()))
claude = os.environ.get("CLAUDE_CONFIG_DIR", home + "/.claude")
pid_file, kept_open = f"{claude}/sessions/{os.getpid()}.json", {}


def append(path, *lines):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    file = kept_open.get(path) or open(path, "a")
    file.write("".join(json.dumps(line) + "\n" for line in lines))
    file.flush()
    if agent == "codex":
        kept_open[path] = file


def reply(sub=None):
    now, id = datetime.datetime.now(datetime.timezone.utc).isoformat(), str(uuid.uuid4())
    if agent == "claude":
        base = f"{claude}/projects/{re.sub('[^a-zA-Z0-9]', '-', cwd)}/{session}"
        line = {"timestamp": now, "sessionId": session, "cwd": cwd, "entrypoint": "sdk-cli", "isSidechain": bool(sub)}
        message = {"id": id, "model": os.environ.get("MODEL", "claude-sonnet-4-6"), "usage": {"input_tokens": 100000, "output_tokens": 0}}
        append(base + ".jsonl", line | {"type": "user"})
        append(f"{base}/subagents/agent-{sub}.jsonl" if sub else base + ".jsonl", line | {"type": "assistant", "requestId": id, "message": message})
    elif agent == "codex":
        thread, source = (sub, {"subagent": {"thread_spawn": {"parent_thread_id": session}}}) if sub else (session, "exec")
        lines = [("session_meta", {"id": thread, "cwd": cwd, "source": source}), ("turn_context", {"model": "gpt-5.5"})]
        lines.append(("token_usage_record", {"thread_id": thread, "response_id": id, "usage": {"input_tokens": 100000}}))
        path = f"{home}/.codex/sessions/{time.strftime('%Y/%m/%d')}/rollout-{time.strftime('%Y-%m-%d')}-{thread}.jsonl"
        append(path, *({"timestamp": now, "type": kind, "payload": payload} for kind, payload in lines))
    else:
        header = {"sessionId": sub or session, "projectHash": hashlib.sha256(cwd.encode()).hexdigest(), "startTime": now}
        message = {"id": id, "timestamp": now, "type": "gemini", "model": "gemini-2.5-pro", "tokens": {"input": 100000}}
        append(f"{home}/.gemini/tmp/p/chats/" + (f"{session}/{sub}.jsonl" if sub else f"session-{session}.jsonl"), header, message)


for step, _, value in (step.partition("=") for step in steps):
    if step == "pidfile":
        ticks = open("/proc/self/stat").read().rsplit(")", 1)[1].split()[19]
        append(pid_file, {"pid": os.getpid(), "sessionId": session, "cwd": cwd, "procStart": ticks})
    elif step in ("reply", "sub"):
        reply(value or None)
    elif step == "say":
        append(f"{home}/{value}", os.getpid())
    elif step == "start":
        os.spawnvp(os.P_NOWAIT, value.split()[0], value.split())
    elif step == "until":
        while not os.path.exists(f"{home}/{value}"):
            time.sleep(0.02)
    elif step == "loop":
        for turn in range(600):
            reply(f"{turn % 2}")
            time.sleep(0.1)
if "pidfile" in steps:
    os.remove(pid_file)
