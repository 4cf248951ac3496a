"""A session as a pure state machine. `step.py` has every transition; `fold.py` turns a batch into writes."""
