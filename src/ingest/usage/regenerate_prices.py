"""Writes prices.toml from LiteLLM's price list (MIT licence).

    pip download --no-deps litellm
    python3 regenerate_prices.py litellm-*.whl > prices.toml
"""
import datetime, json, re, sys, zipfile

KINDS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache-write": "cache_creation_input_token_cost",
    "cache-write-1h": "cache_creation_input_token_cost_above_1hr",
    "cache-read": "cache_read_input_token_cost",
}
WANTED = r"claude-|gpt-(4\.1|4o(-mini)?$|[5-9])|o[134]|gemini-\d"
UNWANTED = r"-\d{4}-\d\d-\d\d$|-\d{8}$|tts|search|research"


def claude(input, output):
    return {"input": input, "output": output, "cache-write": input * 1.25, "cache-write-1h": input * 2, "cache-read": input / 10}


# LiteLLM drops retired models and old tiers, which are still in people's logs.
ADDED = {
    "claude-opus-4": claude(15, 75),
    "claude-opus-4-1": claude(15, 75),
    "claude-sonnet-4": claude(3, 15),
    "claude-sonnet-4-5": {"above": {"tokens": 200000, **claude(6, 22.5)}},
    "claude-opus-4-6": {"fast": 6},
    "claude-opus-4-7": {"fast": 6},
}


def rates(row, suffix=""):
    return {kind: row[key + suffix] * 1e6 for kind, key in KINDS.items() if row.get(key + suffix) is not None}


def price(row):
    entry = rates(row)
    for thousands in (100, 128, 200, 272):
        if above := rates(row, f"_above_{thousands}k_tokens"):
            entry["above"] = {"tokens": thousands * 1000, **rates(row), **above}
    for tier, suffix in (("priority", "_priority"), ("batch", "_batches")):
        if output := rates(row, suffix).get("output"):
            entry[tier] = output / entry["output"]
    return entry | {key: factor for key, factor in row.get("provider_specific_entry", {}).items() if key in ("fast", "us")}


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + " }"
    return f"{value:.6g}"


wheel = zipfile.ZipFile(sys.argv[1])
version = re.search(r"litellm-([\d.]+)", sys.argv[1])[1]
models = {}
for name, row in json.loads(wheel.read("litellm/model_prices_and_context_window_backup.json")).items():
    name = name.removeprefix("gemini/")
    is_chat = row.get("litellm_provider") in ("anthropic", "openai", "gemini") and row.get("mode") in ("chat", "responses")
    if is_chat and re.match(WANTED, name) and not re.search(UNWANTED, name) and rates(row).get("output"):
        models[name] = price(row)
for name, more in ADDED.items():
    models[name] = more | models.get(name, {})

print(f"# US dollars per million tokens, from LiteLLM {version} (MIT licence). Written by regenerate_prices.py.")
print(f'date = "{datetime.date.today()}"\n\n[models]')
for name in sorted(models):
    print(f'"{name}" = {toml(models[name])}')
