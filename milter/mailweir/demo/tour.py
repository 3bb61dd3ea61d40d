"""Starts the demo, sends the samples and says what to try next."""

import json
import secrets
import shlex
import signal
import smtplib
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from mailweir.core.errors import ConfigError
from mailweir.core.history import Lesson
from mailweir.core.settings import Endpoint, Settings, load_settings
from mailweir.core.settings.listeners import DEFAULT_LISTEN
from mailweir.demo.inbox import Inbox
from mailweir.demo.samples import BY_LINK, DOMAIN, PARTNER, SENDER, sample_messages
from mailweir.doors.console.passwords import hash_password
from mailweir.gateway.monitoring import log
from mailweir.service.assembly import Service
from mailweir.service.sockets import endpoint_of, listen
from mailweir.service.supervisor import Job, accept_signals
from mailweir.store import Store
from mailweir.store.accounts import Account, Role
from mailweir.store.actions import Act

ACCOUNT = "demo"
ANY_PORT = Endpoint("127.0.0.1", 0)
_ACTIONS = {"pass": "PASSED", "quarantine": "HELD", "block": "BLOCKED"}


def run_demo(folder: Path, address: str | None, policy: str | None) -> None:
    log.print_instead(_in_words)
    [inbox] = listen("inbox", ANY_PORT)
    relay = endpoint_of(inbox)
    settings = load_settings(
        flags={
            "listen": address or _if_free(DEFAULT_LISTEN),
            "metrics": _if_free(Settings.model_fields["metrics"].default),
            "console": _if_free(Settings.model_fields["console"].default),
            "pickup": ANY_PORT,
            "relay": relay,
            "domains": [DOMAIN],
            "policy": str(_policy_with_links(folder, policy or "default")),
            "data_dir": folder,
        },
        environment={},  # a real gateway's variables must not point the demo at its database
    )
    service = Service(settings)
    password = secrets.token_urlsafe(12)
    with Store.from_settings(settings) as store:
        account = Account(ACCOUNT, Role.REVIEWER, [f"{ACCOUNT}@{DOMAIN}"], hash_password(password))
        store.accounts.put(account, Act("mailweir demo", f"added {ACCOUNT}"))
        store.history.learn([Lesson(SENDER, [PARTNER], time.time() - days * 86_400) for days in (21, 14, 7)])
    service.run(
        [
            Job("inbox", partial(Inbox(folder / "inbox").run, inbox), [inbox]),
            Job("tour", partial(_tour, service.endpoints, relay, folder, password)),
        ]
    )


def _policy_with_links(folder: Path, policy: str) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    base = str(Path(policy).resolve()) if Path(policy).is_file() else policy
    path = folder / "demo-policy.yaml"
    path.write_text(json.dumps({"version": 1, "extends": [base], "allow": [BY_LINK]}, indent=2))
    return path


def _if_free(endpoint: Endpoint) -> Endpoint:
    try:
        listen("demo", endpoint)[0].close()
    except ConfigError:
        return ANY_PORT
    return endpoint


def _tour(endpoints: dict[str, Endpoint], relay: Endpoint, folder: Path, password: str) -> None:
    accept_signals()
    proxy = endpoints["listen"]
    with smtplib.SMTP(proxy.host, proxy.port or 0, local_hostname="demo") as client:
        for message in sample_messages():
            print(f'\nSending "{message["Subject"]}"', flush=True)
            with suppress(smtplib.SMTPDataError):
                client.send_message(message)
    program = shlex.quote(sys.argv[0]) if Path(sys.argv[0]).name == "mailweir" else "mailweir"
    store = f"--data-dir {shlex.quote(str(folder))}"
    print(
        f"""
The gateway is listening on {proxy}. Nothing leaves this machine. Ctrl-C stops it.

  Open the console     http://{endpoints["console"]}  (name: {ACCOUNT}, password: {password})
  Send your own mail   curl smtp://{proxy} --mail-from {SENDER} --mail-rcpt you@outside.example -T message.eml
  See what is held     {program} quarantine list {store}
  See why              {program} quarantine show ID {store}
  Release it           {program} quarantine release ID {store} --relay {relay}
  Fetch by link        open the /p/ link of the mail to ines@accountants.example; her code shows up here
  Read the inbox       {folder / "inbox"}
  Metrics              http://{endpoints["metrics"]}/metrics
""",
        flush=True,
    )
    while True:
        signal.pause()


def _outcomes(decision: log.Event) -> list[str]:
    groups: dict[str, list[str]] = {}
    for address, action in decision["recipients"].items():
        outcome = "STORED" if address in decision.get("ways", ()) else _ACTIONS[action]
        groups.setdefault(outcome, []).append(address)
    return [f"{outcome:8}for {', '.join(addresses)}" for outcome, addresses in groups.items()]


def _in_words(event: log.Event) -> str:
    match event["event"]:
        case "decision":
            found = ", ".join(f"{count} {kind}" for kind, count in event["findings"].items()) or "nothing"
            lines = [*_outcomes(event), f"found   {found}", f"reply   {event['reply']}"]
            lines += [f"rules   {', '.join(event['rules'])}"] * bool(event["rules"])
            return "\n".join(f"  {line}" for line in lines)
        case "inbox":
            line = f"  inbox   {event['file']}, to {', '.join(event['recipients'])}"
            return "\n          ".join([line, *event["to_use"]])
        case "delivery":
            return f"  way     {', '.join(event['ways'])}: {event['result']} for {', '.join(event['recipients'])}"
        case "pickup":
            return f"  pickup  {event['recipient']}: {event['what_happened'].replace('_', ' ')} {event.get('what', '')}"
        case "started":
            return f"Mailweir demo: mail to {DOMAIN} is internal, and all other mail is external."
        case "notice":
            return f"  notice  {event['result']} to {event['to']} ({event['kind']})"
        case "warning" if "console_url" in event["advice"] or "pickup_url" in event["advice"]:
            return ""  # the demo's only sender is on this machine
        case "warning":
            return str(event["advice"])
        case "action":
            return f"  {event['deed']:7} {event['reference']}, by {event['actor']}" if event["reference"] else ""
        case "stopping":
            return "Stopping."
    return json.dumps(event)
