"""The papers' own figures. They come from other data and other budgets."""

FIGURES: dict[str, dict[str, dict[str, float]]] = {
    # Tables 2 and 3. Its PSNR, near 5 dB, is not a true PSNR, so it is left out.
    "bird": {
        "flat": {"ssim": 0.5715, "lpips": 0.2709},
        "pix2pix": {"ssim": 0.5486, "lpips": 0.3083},
        "cyclegan": {"ssim": 0.5568, "lpips": 0.2902},
        "discogan": {"ssim": 0.5342, "lpips": 0.3741},
        "cogan": {"ssim": 0.5453, "lpips": 0.3588},
        "bridgegan-no-frontal": {"ssim": 0.5726, "lpips": 0.2634},
        "bridgegan-no-homography": {"ssim": 0.5116, "lpips": 0.3225},
        "bridgegan-no-cycle": {"ssim": 0.5701, "lpips": 0.2679},
        "bridgegan-no-feature": {"ssim": 0.5842, "lpips": 0.2581},
        "bridgegan": {"ssim": 0.5961, "lpips": 0.2427},
    },
    # Table 2.
    "novel": {
        "gqn": {"training_loss": 7012, "negative_elbo": 7003, "kl": 17.59, "ssim": 0.742},
        "gqn-lsgan": {"training_loss": 6988, "negative_elbo": 6974, "kl": 19.36, "ssim": 0.815},
        "gaqn": {"training_loss": 6951, "negative_elbo": 6957, "kl": 22.91, "ssim": 0.865},
    },
}
