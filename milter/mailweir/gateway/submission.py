"""A message as a door hands it to the gateway."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mailweir.core.evidence import Envelope


class Route(NamedTuple):
    """An envelope with its ESMTP parameters, spelt as the client sent them."""

    sender: str
    parameters: Sequence[str]
    recipients: Mapping[str, Sequence[str]]

    def only(self, addresses: Sequence[str]) -> "Route":
        return self._replace(recipients={address: self.recipients[address] for address in addresses})


class Client(NamedTuple):
    address: str
    helo: str = ""
    protocol: str = "ESMTP"
    login: str = ""
    is_tenant: bool = False  # from addresses that a cloud service's customers share
    is_inbound: bool = False
    by_milter: bool = False
    queue_id: str = ""  # by which the milter's mail server knows this attempt


# No run of digits, which another filter could take for an account number.
_PAIRS = [f"{'abcdefghjkmnpqrstuvwxyz'[byte % 23]}{byte // 23 % 8 + 2}" for byte in range(256)]


def new_reference() -> str:
    return "".join(map(_PAIRS.__getitem__, os.urandom(8)))


@dataclass(slots=True)
class Submission:
    client: Client
    route: Route
    raw: bytes = field(repr=False)
    reference: str = field(default_factory=new_reference)

    @property
    def envelope(self) -> Envelope:
        return Envelope(self.route.sender, tuple(self.route.recipients), self.client.login)
