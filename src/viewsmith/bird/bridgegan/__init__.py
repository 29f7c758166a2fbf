"""BridgeGAN (Zhu, Yin, Shi, Li and Lin, 2018)."""
