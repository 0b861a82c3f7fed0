from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy.special import logsumexp
from torch.nn import functional

from thermocount.data.points import PointSample, read_points
from thermocount.density.crops import Batch, Batches, Cropping
from thermocount.density.levelling import levelled
from thermocount.density.losses import matching_loss, poisson_loss, transport_prices
from thermocount.density.mobile import MobileCount, Unit
from thermocount.density.validation import density_maps
from thermocount.density.vggt import VggtCount
from thermocount.density.weights import on_backbone
from thermocount.errors import UserError

POINTS = torch.tensor([[12.0, 12.0], [44.0, 20.0], [44.0, 20.0]])


def batch_of(points):
    return Batch(torch.empty(0), [points], torch.ones(1))


@pytest.mark.parametrize("pixel_budget", [10**6, 4000])
def test_points_follow_their_people_through_shrinking_zooms_and_flips(dots, pixel_budget):
    record = replace(MobileCount().record, pixel_budget=pixel_budget)
    batches = Batches(read_points(dots).samples, Cropping(30, 64, (0.6, 2), on_people=0.5), record, seed=1)
    batch = batches[7]
    assert sum(map(len, batch.points)) > 100
    for picture, points in zip(batch.pictures, batch.points, strict=True):
        x, y = points.long().T
        assert (picture[0, y, x] > 0.5).all()
    assert torch.equal(batch.pictures, batches[7].pictures)
    assert not torch.equal(batch.pictures, batches[8].pictures)


@pytest.mark.parametrize(
    ("loss", "rate"),
    [
        (lambda values: poisson_loss(values, batch_of(POINTS)), 0.1),
        (lambda values: matching_loss(values.exp(), batch_of(POINTS), (100, 0.1)), 0.02),
        (lambda values: matching_loss(values.exp(), batch_of(POINTS), (0.1, 0.01)), 0.05),
    ],
)
def test_each_loss_draws_a_free_map_to_the_points(loss, rate):
    values, bias = torch.zeros(1, 1, 6, 8, requires_grad=True), torch.tensor(-4.0, requires_grad=True)
    optimiser = torch.optim.Adam([values, bias], rate)
    for _ in range(150):
        optimiser.zero_grad()
        loss(values + bias).backward()
        optimiser.step()
    people = (values + bias).detach().exp()[0, 0]
    assert people.sum() == pytest.approx(3, rel=0.1)
    assert people[:3, :3].sum() == pytest.approx(1, abs=0.2)
    assert people[1:4, 4:7].sum() == pytest.approx(2, abs=0.3)


def test_the_count_and_variation_terms_on_a_worked_case():
    people = torch.zeros(1, 1, 6, 8)
    people[0, 0, 1, 1] = 5
    # Two too many; and scaled to 3 people, 2 too many in one cell and 2 too few in another.
    assert matching_loss(people, batch_of(POINTS), (0, 0.1)).item() == pytest.approx(2 + 0.1 * 4)
    assert matching_loss(people, batch_of(torch.empty(0, 2)), (100, 0.1)).item() == 5


def test_transport_prices_are_those_of_plain_sinkhorn():
    rng = np.random.default_rng(0)
    shares, points = rng.dirichlet(np.ones(6)), rng.uniform(4, (20, 12), (4, 2))
    centres = np.array([(x, y) for y in (4, 12) for x in (4, 12, 20)])
    exponents, of_points = -np.square(points[:, None] - centres).sum(2) / 10, np.zeros(4)
    for _ in range(100):
        of_cells = np.log(shares) - logsumexp(exponents + of_points[:, None], 0)
        of_points = -np.log(4) - logsumexp(exponents + of_cells, 1)
    prices = transport_prices(torch.tensor(shares).view(2, 3), torch.tensor(points))
    assert np.allclose(prices.flatten(), 10 * (of_cells - of_cells @ shares), atol=1e-3)


def test_levelling_undoes_an_overcount(dots):
    torch.manual_seed(0)
    network, pictures = MobileCount().eval(), read_points(dots).samples
    network.last.weight.data *= 0.05
    network.last.bias.data.fill_(0)
    right = [cells.sum() for cells in density_maps(network, pictures)]
    samples = [PointSample(each.path, np.zeros((round(n), 2))) for each, n in zip(pictures, right, strict=True)]
    network.last.bias.data.fill_(0.3)
    assert [cells.sum() for cells in density_maps(levelled(network, samples), samples)] == pytest.approx(right, abs=1)


def test_vggt_count_has_the_published_layers():
    with torch.device("meta"):
        network = VggtCount()
    grey_vgg19, encoder_layer, head = 20_024_384 - 2 * 9 * 64, 3_152_384, 1_179_904 + 295_040 + 129
    assert sum(each.numel() for each in network.parameters()) == grey_vgg19 + 4 * encoder_layer + head


def test_imagenet_weights_from_a_folder_answer_to_grey_as_to_rgb(tmp_path):
    torch.manual_seed(0)
    weights = {f"features.{key}": value for key, value in VggtCount().vgg.state_dict().items()}
    weights["features.0.weight"] = torch.randn(64, 3, 3, 3)
    save_file(weights, tmp_path / "model.safetensors")
    grey = torch.randint(256, (1, 1, 9, 9)).float()
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    wanted = functional.conv2d((grey / 255 - mean) / std, weights["features.0.weight"], weights["features.0.bias"])
    network = on_backbone(VggtCount, str(tmp_path))
    assert torch.allclose(network.vgg[0]((grey - 128) / 128)[..., 1:-1, 1:-1], wanted, atol=1e-4)
    assert torch.equal(network.vgg[34].weight, weights["features.34.weight"])
    with pytest.raises(UserError, match="does not hold the weights of timm/mobilenetv4"):
        on_backbone(MobileCount, str(tmp_path))


def test_a_unit_answers_as_the_layer_whose_weights_it_took():
    torch.manual_seed(0)
    layer = torch.nn.Sequential(torch.nn.Conv2d(4, 6, 3, 2, 1, bias=False), torch.nn.BatchNorm2d(6)).eval()
    for value in layer[1].state_dict().values():
        value.copy_(torch.rand(value.shape) ** 8)
    unit, values = Unit(4, 6, 3, 2, relu=False).eval(), torch.randn(1, 4, 8, 8)
    unit.take(layer.state_dict(), "0", "1")
    assert torch.allclose(unit(values), layer(values), atol=1e-4)
