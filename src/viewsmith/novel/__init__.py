"""Any new view from a few posed pictures."""
