"""A simulation that prices an agent's calls under each way of managing its context. It calls no model.

`simulation` hands each event to `baselines` and to `pipeline`, and `billing` prices the prompts that they make.
"""
