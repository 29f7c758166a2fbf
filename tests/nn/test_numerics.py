import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from torch.nn import functional as F

from viewsmith.nn import lpips
from viewsmith.nn.adversarial import patch_discriminator
from viewsmith.nn.device import uses_bf16
from viewsmith.nn.fast import InstanceNorm, Upward, convolution, tanh
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.training.muon import orthogonalised


@pytest.fixture
def pair():
    torch.manual_seed(0)
    truth = F.interpolate(torch.rand(2, 3, 9, 12), size=(67, 80), mode="bilinear")
    return (truth + torch.randn_like(truth) * torch.tensor([0.02, 0.2]).view(2, 1, 1, 1)).clamp(0, 1), truth


def test_psnr_and_ssim_are_scikit_images_for_each_picture(pair):
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "channel_axis": 0}
    pictures = list(zip(*(batch.numpy() for batch in pair), strict=True))
    assert ssim(*pair).tolist() == pytest.approx(
        [structural_similarity(a, b, data_range=1, **wang) for a, b in pictures], abs=1e-4
    )
    assert psnr(*pair).tolist() == pytest.approx(
        [peak_signal_noise_ratio(a, b, data_range=1) for a, b in pictures], abs=1e-3
    )


@pytest.mark.parametrize("metric", [psnr, ssim])
def test_a_mask_scores_as_a_crop_would(pair, metric):
    mask = torch.zeros(2, 1, 67, 80)
    mask[..., 10:50, 5:40] = 1
    assert metric(*pair, mask) == pytest.approx(metric(*(batch[..., 10:50, 5:40] for batch in pair)), abs=1e-4)


@pytest.mark.parametrize("backbone", ["vgg", "alex"])
def test_lpips_is_zero_for_equal_pictures_and_grows_with_noise(pair, monkeypatch, backbone):
    layers = torch.nn.Sequential(*(lpips._vgg() if backbone == "vgg" else lpips._alexnet())[0])
    monkeypatch.setattr(lpips, "_backbone_weights", lambda _: layers.state_dict(prefix="features."))
    distance = lpips.LPIPS(backbone)
    noisy, clean = map(distance.features, pair)
    slight, heavy = distance.between(noisy, clean)
    assert 0 < 5 * slight < heavy
    assert not distance.between(clean, clean).any()


@pytest.mark.parametrize(("size", "side"), [(3, 32), (5, 16)])
def test_winograd_gives_a_convolutions_results_and_gradients(size, side):
    torch.manual_seed(0)
    images, weight = (
        torch.randn(2, 99, side, side, requires_grad=True),
        torch.randn(100, 99, size, size, requires_grad=True),
    )
    fast, plain = convolution(weight)(images), F.conv2d(images, weight, padding=size // 2)
    assert type(fast.grad_fn) is not type(plain.grad_fn)
    probe = torch.randn_like(plain)
    for got, wanted in zip(
        *([result, *torch.autograd.grad(result, (images, weight), probe)] for result in (fast, plain)),
        strict=True,
    ):
        assert (got - wanted).norm() < 2e-5 * wanted.norm()


def test_fast_tanh():
    values = torch.linspace(-20, 20, 1001)
    assert tanh(values) == pytest.approx(np.tanh(values.numpy()), abs=3e-7)


@pytest.mark.parametrize(("shape", "precision"), [((16, 90), "fp32"), ((90, 16), "fp32"), ((64, 576), "bf16")])
def test_muon_evens_out_singular_values(shape, precision, monkeypatch):
    monkeypatch.setenv("VIEWSMITH_PRECISION", precision)
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(torch.randn(shape) * torch.linspace(0.1, 2, shape[0])[:, None]))
    assert 0.6 < values.min() <= values.max() < 1.3


@pytest.mark.parametrize("native", [False, True])
def test_bf16_is_used_only_where_the_processor_has_it(monkeypatch, native):
    monkeypatch.delenv("VIEWSMITH_PRECISION")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert uses_bf16(torch.device("cpu")) is native


@pytest.mark.parametrize("size", [(2, 1), (7, 5), (10, 6)])
@pytest.mark.parametrize(
    ("layer", "plain"), [(InstanceNorm(3), torch.nn.GroupNorm), (patch_discriminator(4, 1)[0], torch.nn.Conv2d)]
)
def test_faster_layers_have_the_outputs_and_gradients_of_pytorchs_own(layer, plain, size):
    maps = torch.randn(2, 3, *size, dtype=torch.double, requires_grad=True)
    torch.nn.init.normal_(layer.double().weight)
    ours, wanted = layer(maps), plain.forward(layer, maps)
    torch.testing.assert_close(ours, wanted)
    slopes = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(each, [maps, layer.weight], slopes) for each in (ours, wanted)))


def test_the_upward_layer_equals_pytorchs_with_its_gradients():
    layer, maps = Upward(4, 3, 3, 2, 1, 1), torch.randn(2, 4, 5, 7, requires_grad=True)
    results = layer(maps), torch.nn.ConvTranspose2d.forward(layer, maps)
    torch.testing.assert_close(*results)
    wanted = maps, *layer.parameters()
    gradients = [torch.autograd.grad(result.square().sum(), wanted) for result in results]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
