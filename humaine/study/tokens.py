"""The study's two tokens: from the environment, or else from private files beside its settings."""

import hmac
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from humaine.errors import InputError


@dataclass(frozen=True)
class Token:
    """A secret, and where its owner finds it."""

    secret: str = field(repr=False)
    home: str

    def matches(self, offered: str) -> bool:
        return same(offered.strip(), self.secret)

    def sign(self, text: str) -> str:
        """Proof of having held the token, which does not give it away."""
        return hmac.digest(self.secret.encode(), text.encode(), "sha256").hex()


def same(offered: str, secret: str) -> bool:
    """Compare in a time that says nothing of the secret."""
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


def token(role: str, folder: Path) -> Token:
    """The token of `role`, "researcher" or "api". Its file is made on first use."""
    home = f"HUMAINE_{role.upper()}_TOKEN"
    secret = os.environ.get(home)
    if secret is None:
        path = folder / f"{role}.token"
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
            path.write_text(secrets.token_hex(24) + "\n", encoding="utf-8")
        home = str(path)
        secret = path.read_text(encoding="utf-8-sig", errors="replace")
    if not re.fullmatch("[!-~]{16,500}", secret.strip()):
        raise InputError(f"The token in {home} must be 16 or more ASCII characters, with no space.")
    return Token(secret.strip(), home)
