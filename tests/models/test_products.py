"""oneDNN's products against torch's own, in float64. They are forced on, whatever the processor."""

import pytest
import torch

from nmt.models import products

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")

LAYOUTS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.mT.contiguous().mT,
    "with_gaps": lambda x: torch.cat([x, x], -1)[..., : x.size(-1)],
}


@pytest.fixture(autouse=True)
def always_onednn(monkeypatch):
    monkeypatch.setattr(products, "PREFERS_ONEDNN", True)
    monkeypatch.setattr(products, "SMALLEST_FOR_ONEDNN", 1)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize(("rows", "outputs"), [((9,), 5), ((3, 7), 40), ((1,), 1)])
def test_a_product_and_its_gradients_are_torchs(rows, outputs, has_bias, layout):
    torch.manual_seed(0)
    inputs = [layout(torch.randn(*rows, 12)), layout(torch.randn(outputs, 12))]
    inputs += [torch.randn(outputs, 2)[:, 0]] * has_bias
    upstream = layout(torch.randn(*rows, outputs))

    def results(linear, dtype):
        own = [x.to(dtype).detach().requires_grad_() for x in inputs]
        output = linear(*own)
        return output, *torch.autograd.grad(output, own, upstream.to(dtype))

    found = results(products.linear, torch.float32)
    assert "OneDnn" in found[0].grad_fn.name()
    expected = results(torch.nn.functional.linear, torch.float64)
    torch.testing.assert_close(found, expected, check_dtype=False, atol=1e-5, rtol=1e-5)


def test_bfloat16_is_left_to_autocast():
    with torch.autocast("cpu", torch.bfloat16):
        assert products.Linear(4, 4)(torch.ones(2, 4)).dtype == torch.bfloat16
