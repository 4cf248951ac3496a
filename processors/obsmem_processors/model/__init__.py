"""A model as Observer and Reflector. It proposes; the checks here decide what enters the log."""
