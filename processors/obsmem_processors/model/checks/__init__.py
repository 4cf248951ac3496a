"""Decides what of a model's reply enters memory.

The checks are strict where an error does harm and can be seen: identifiers, versions, quantities, names, negation,
dates and speakers. They leave the choice of words to the model.
"""
