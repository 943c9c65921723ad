"""Products in float32 against torchao's and torch's own kernels."""

import pytest
import torch

from benchlake.runners.local import precision
from benchlake.runners.local.files import find_files
from benchlake.runners.local.loading import load_model
from benchlake.runners.local.settings import LocalModel
from tests.support.tiny_models import save_tiny_model


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
def test_a_product_in_float32_equals_the_librarys_own(tmp_path, monkeypatch, dtype):
    folder = str(save_tiny_model(tmp_path, attention_bias=True))
    model = load_model(find_files(folder), LocalModel(folder, dtype=dtype, device="cpu"))
    layer = model.model.layers[0].self_attn.q_proj
    layer.bias.data.normal_()
    if dtype == "float32":
        precision.quantize_int8(model)
        assert layer.weight.qdata.dtype == torch.int8
    inputs = torch.randn(1, 9, 32).to(model.dtype)
    with torch.inference_mode():
        expected = layer(inputs)
        monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
        precision.multiply_in_float32(model)
        assert "forward" in vars(layer)
        torch.testing.assert_close(layer(inputs), expected)
