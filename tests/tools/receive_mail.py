#!/usr/bin/python3
"""receive_mail.py PORT FOLDER [CERTIFICATE KEY PASSWORD]: an SMTP server (aiosmtpd) on loopback.

Each mail becomes a line of FOLDER/log, and its attachments files in FOLDER/RECIPIENT. It refuses the addresses in
FOLDER/refused. With a certificate it wants STARTTLS, and the user `billing` with the password.
"""

import email
import email.policy
import importlib
import signal
import ssl
import sys
from pathlib import Path
from typing import Any

# It comes without type annotations.
controller: Any = importlib.import_module("aiosmtpd.controller")
smtp: Any = importlib.import_module("aiosmtpd.smtp")


class Handler:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str, options: Any) -> str:
        if address in (self.folder / "refused").read_text().split():
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        message: Any = email.message_from_bytes(envelope.content, policy=email.policy.default)
        box = self.folder / ",".join(envelope.rcpt_tos)
        box.mkdir(exist_ok=True)
        (box / "body").write_text(message.get_body(("plain",)).get_content())
        for part in message.iter_attachments():
            (box / Path(part.get_filename()).name).write_bytes(part.get_payload(decode=True))
        with (self.folder / "log").open("a") as log:
            print(envelope.mail_from, *envelope.rcpt_tos, message["To"], message["Subject"], file=log)
        return "250 OK"


def main() -> None:
    port, folder, *secure = sys.argv[1:]
    Path(folder).mkdir()
    for name in ("refused", "log"):
        Path(folder, name).touch()
    options: dict[str, Any] = {}
    if secure:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(secure[0], secure[1])

        def authenticate(server: Any, session: Any, envelope: Any, mechanism: str, given: Any) -> Any:
            return smtp.AuthResult(success=(given.login, given.password) == (b"billing", secure[2].encode()), handled=False)

        options = {"tls_context": context, "require_starttls": True, "auth_required": True, "authenticator": authenticate}
    controller.Controller(Handler(Path(folder)), hostname="127.0.0.1", port=int(port), server_hostname="localhost", **options).start()
    Path(folder, "ready").touch()
    signal.pause()


if __name__ == "__main__":
    main()
