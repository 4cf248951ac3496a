"""Where each thing is kept in the archive.

<session hash>/bodies/<origin>-<offset>   an event that its entry does not hold whole
<session hash>/entries/<first>-<last>     the entries of an observer job; these names are recall's index
<session hash>/generations/<number>       a log that a reflection replaced
<session hash>/staged/<random>            an event on its way to intake, too large for Kafka
<session hash>/imports/<id>               the state of a session that is being imported
<session hash>/bars/<object>/<generation> what an erasure took out of an object; `scrubbing` explains them
tokens/<name>                             a tenant's limits, and the hash of its token
expired                                   when originals last expired, which tells an index to look for them
"""

import re
from hashlib import sha256

SUFFIX = ".json.zst"
EXPIRED = "expired"
IMPORTED = "imported"
# A staged event is not an original yet: intake still needs it. What else is under the prefix is not ours.
ORIGINAL = re.compile(r"[0-9a-f]{32}/(bodies|entries|generations|imports)/[^/]+\.json\.zst(#[0-9]+)?")


def body_name(origin: str, offset: int) -> str:
    """A replay gives the same name, and a sweep can compare its offset with a session's marks."""
    return f"{origin.replace(':', '-')}-{offset}"


def imported_body(seq: int) -> str:
    return f"{IMPORTED}-{seq}"


def folder_of(session: str) -> str:
    # A hash, so that no session name can reach outside its folder or clash on a case-blind disk.
    return sha256(session.encode()).hexdigest()[:32]


def path_of(session: str, kind: str, name: str) -> str:
    return f"{folder_of(session)}/{kind}/{name}{SUFFIX}"


def last_number(path: str) -> int:
    """The number that ends an original's name: an offset, an entry or a generation."""
    return int(found[1]) if (found := re.search(r"([0-9]+)\.json", path)) else 0
