"""The GANs that the BridgeGAN paper compares with: pix2pix, CycleGAN, DiscoGAN and CoGAN."""
