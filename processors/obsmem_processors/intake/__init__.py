"""From the bytes that a producer sent to an entry: `parse.py` validates, `admit.py` redacts, counts and digests."""
