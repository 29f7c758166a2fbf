"""Names that both the command's help and the library need, kept where importing them costs nothing."""

BIRD_MODEL = "lift"
NOVEL_MODEL = "sweep"
SAMPLING_MODEL = "gaqn-small"
