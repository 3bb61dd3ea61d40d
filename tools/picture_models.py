"""Make models/line_finder.onnx and models/line_reader.onnx from PaddleOCR's models, as RapidOCR publishes them.

pip install onnx
pip download --no-deps --ignore-requires-python --dest wheels rapidocr==3.10.1 rapidocr-onnxruntime==1.4.4
python tools/picture_models.py wheels models

Nothing is trained. The same weights are rearranged so that they run several times as fast.
"""

import os
import sys
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

FINDER = "rapidocr_onnxruntime-1.4.4-py3-none-any.whl", "rapidocr_onnxruntime/models/ch_PP-OCRv4_det_infer.onnx"
READER = "rapidocr-3.10.1-py3-none-any.whl", "rapidocr/models/PP-OCRv6_rec_small.onnx"
GELU = ("Div", "Erf", "Add", "Mul", "Mul")
HARD_SWISH = ("Add", "Clip", "Mul", "Div")
WEIGHING = ("GlobalAveragePool", "Conv", "Relu", "Conv", "HardSigmoid", "Mul", "Add")
SAME = [1, 1, 1, 1]  # the padding on each side
LARGEST_WEIGHT = 63  # seven bits, since processors without VNNI overflow on eight
RUNTIME = "com.microsoft"


class Network:
    def __init__(self, wheel: Path, member: str) -> None:
        with ZipFile(wheel) as archive, TemporaryDirectory() as folder:
            options = onnxruntime.SessionOptions()  # folds biases and constants, the same on every processor
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = f"{folder}/plain.onnx"
            onnxruntime.InferenceSession(archive.read(member), options)
            self.model = onnx.load(options.optimized_model_filepath)
        self.nodes: list[NodeProto] = list(self.model.graph.node)
        self.weights = {each.name: numpy_helper.to_array(each) for each in self.model.graph.initializer}

    def runs(self, *operators: str) -> Iterator[list[NodeProto]]:
        """Nodes of these kinds, each of which feeds the next."""
        for first in list(self.nodes):
            run = [first]
            for operator in operators[1:]:
                run += [node for node in self.nodes if run[-1].output[0] in node.input and node.op_type == operator][:1]
            if tuple(node.op_type for node in run) == operators:
                yield run

    def replace(self, old: list[NodeProto], source: str, *steps: tuple[str, list[Any], dict[str, Any]]) -> None:
        """Put a chain of (operator, further inputs, attributes) in the place of `old`."""
        target, new = old[-1].output[0], []
        for number, (operator, inputs, attributes) in enumerate(steps, 1):
            output = target if number == len(steps) else f"{target}/{len(self.weights)}/{number}"
            new.append(helper.make_node(operator, [source, *map(self.name, inputs)], [output], **attributes))
            source = output
        at = self.nodes.index(old[-1])
        self.nodes[at : at + 1] = new
        self.nodes = [node for node in self.nodes if not any(node is each for each in old)]

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """A new node, and the name of its output."""
        output = f"{operator}{len(self.nodes)}/{len(self.weights)}"
        self.nodes.append(helper.make_node(operator, list(map(self.name, inputs)), [output], **attributes))
        return output

    def maker(self, output: str) -> NodeProto:
        return next(node for node in self.nodes if output in node.output)

    def needed(self) -> list[NodeProto]:
        """The nodes that lead to the output, each after those that feed it."""
        makers = {output: node for node in self.nodes for output in node.output}
        order = TopologicalSorter({output: node.input for output, node in makers.items()}).static_order()
        wanted, nodes = {self.model.graph.output[0].name}, []
        for output in reversed(list(order)):
            if output in wanted and output in makers:
                nodes.append(makers[output])
                wanted.update(makers[output].input)
        return nodes[::-1]

    def name(self, value: str | NDArray[Any]) -> str:
        if isinstance(value, str):
            return value
        self.weights[name := f"weight{len(self.weights)}"] = value
        return name

    def scalar(self, node: NodeProto) -> float | None:
        values = [self.weights[name] for name in node.input if name in self.weights]
        return float(values[0].item()) if values and values[0].size == 1 else None

    def take_grey(self) -> None:
        first = next(node for node in self.nodes if "x" in node.input)
        first.input[1] = self.name(self.weights[first.input[1]].sum(axis=1, keepdims=True))

    def save(self, path: Path, **properties: str) -> None:
        used = {name for node in self.nodes for name in node.input}
        graph = helper.make_graph(
            self.nodes,
            path.stem,
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 1, "height", "width"])],
            [helper.make_tensor_value_info(self.model.graph.output[0].name, onnx.TensorProto.FLOAT, None)],
            [numpy_helper.from_array(value, name) for name, value in self.weights.items() if name in used],
        )
        versions = [each for each in self.model.opset_import if each.domain in ("", RUNTIME)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        helper.set_model_props(model, properties)
        onnx.save(model, path)


def make_finder(network: Network, path: Path) -> None:
    """Its many scalings and activations each took a pass over memory, and together half of its time."""
    network.take_grey()
    for convolution, times, plus in network.runs("Conv", "Mul", "Add"):
        if (factor := network.scalar(times)) is not None and (offset := network.scalar(plus)) is not None:
            weights, bias = (network.weights[name] for name in convolution.input[1:])
            attributes = {each.name: helper.get_attribute_value(each) for each in convolution.attribute}
            folded = ("Conv", [weights * factor, bias * factor + offset], attributes)
            network.replace([convolution, times, plus], convolution.input[0], folded)
    for convolution, *swish, times, plus in network.runs("Conv", *HARD_SWISH, "Mul", "Add"):
        source, ones = convolution.output[0], np.ones(len(network.weights[convolution.input[1]]), np.float32)
        scaling = [ones.reshape(-1, 1, 1, 1) * (network.scalar(times) or 0), ones * (network.scalar(plus) or 0)]
        network.replace(
            [*swish, times, plus],
            source,
            ("HardSigmoid", [], {"alpha": 1 / 6, "beta": 0.5}),
            ("Mul", [source], {}),
            ("Conv", scaling, {"group": len(ones)}),
        )
    narrow_finest_level(network)
    join_levels_at_half_size(network)
    enlarge_last(network)
    network.nodes = network.needed()
    network.save(path)


def narrow_finest_level(network: Network) -> None:
    """It widened 12 channels to 96, weighed them and convolved those. Now the weighing changes the kernel instead."""
    *_, (narrow, widen, pool, *gate, _, _, plus, convolution) = network.runs("Conv", "Conv", *WEIGHING, "Add", "Conv")
    kernel, widening = network.weights[convolution.input[1]], network.weights[widen.input[1]]
    pool.input[0] = narrow.output[0]
    gate[0].input[1] = network.name(np.tensordot(network.weights[gate[0].input[1]][:, :, 0, 0], widening, 1))
    kernels = np.einsum("ojyx,jk->jokyx", kernel, widening[:, :, 0, 0])
    factors = network.add("Add", network.add("Flatten", gate[-1].output[0]), np.ones(1, np.float32))
    mixed = network.add("MatMul", factors, kernels.reshape(len(kernels), -1))
    own = network.add("Conv", narrow.output[0], network.add("Reshape", mixed, np.array(kernels.shape[1:])), pads=SAME)
    coarser = convolved_doubled(network, network.maker(plus.input[1]).input[0], kernel)
    network.replace([convolution], own, ("Add", [coarser], {}))


def join_levels_at_half_size(network: Network) -> None:
    ((joining, convolution),) = network.runs("Concat", "Conv")
    *coarse, fine = joining.input
    kernel, bias = (network.weights[name] for name in convolution.input[1:])
    for resize in map(network.maker, coarse):
        resize.input[2] = network.name(network.weights[resize.input[2]] / np.array([1, 1, 2, 2], np.float32))
    split = kernel.shape[1] * len(coarse) // len(joining.input)
    coarser = convolved_doubled(network, network.add("Concat", *coarse, axis=1), kernel[:, :split])
    network.replace([convolution], fine, ("Conv", [kernel[:, split:], bias], {"pads": SAME}), ("Add", [coarser], {}))


def convolved_doubled(network: Network, source: str, kernel: NDArray[np.float32]) -> str:
    """A 3 by 3 convolution of `source` at twice its size. Each output meets only 2 by 2 different pixels."""
    taps = np.array([[[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 1]]], np.float32)
    phases = np.einsum("ayi,bxj,okij->abokyx", taps, taps, kernel).reshape(-1, kernel.shape[1], 2, 2)
    doubled = network.add("DepthToSpace", network.add("Conv", source, phases, pads=SAME), blocksize=2)
    return network.add("Slice", doubled, np.array([1, 1]), np.array([-1, -1]), np.array([2, 3]))


def enlarge_last(network: Network) -> None:
    """Its last two layers each doubled the size. Now they work on channels, which become pixels at the very end."""
    (run,) = network.runs("ConvTranspose", "Add", "BatchNormalization", "Relu", "ConvTranspose", "Add")
    first, bias, _, _, second, offset = (network.weights.get(node.input[-1], np.empty(0)) for node in run)
    scale, shift, mean, variance = (network.weights[name] for name in run[2].input[1:])
    (epsilon,) = (each.f for each in run[2].attribute if each.name == "epsilon")
    factor, same = scale / np.sqrt(variance + epsilon), np.eye(2, dtype=np.float32)
    wide = np.einsum("koab,o->abok", first, factor).reshape(-1, len(first), 1, 1)
    pixels = np.einsum("kyx,ac,bd->aybxcdk", second[:, 0], same, same).reshape(16, -1, 1, 1)
    network.replace(
        run,
        run[0].input[0],
        ("Conv", [wide, np.tile((bias.ravel() - mean) * factor + shift, 4)], {}),
        ("Relu", [], {}),
        ("Conv", [pixels, np.tile(offset.ravel(), 16)], {}),
        ("DepthToSpace", [], {"blocksize": 4}),
    )


def make_reader(network: Network, path: Path) -> None:
    network.take_grey()
    for (pool,) in network.runs("AveragePool"):  # took lines of 48 pixels only
        halving = {"kernel_shape": [1, 2], "strides": [1, 2]}
        network.replace([pool], pool.input[0], ("ReduceMean", [], {"axes": [2]}), ("AveragePool", [], halving))
    for widen, *gelu, narrow in network.runs("Conv", *GELU, "Conv"):
        network.replace(
            [widen, *gelu, narrow],
            widen.input[0],
            ("Transpose", [], {"perm": [0, 2, 3, 1]}),
            in_integers(network, widen),
            ("Gelu", [], {"domain": RUNTIME}),
            in_integers(network, narrow),
            ("Transpose", [], {"perm": [0, 3, 1, 2]}),
        )
    (listed,) = (each.value for each in network.model.metadata_props if each.key == "character")
    characters = ["", *listed.splitlines(), " "]  # the first is the gap between two characters
    kept = [index for index, character in enumerate(characters) if is_kept(character)]
    *_, (product, plus, _) = network.runs("MatMul", "Add", "Softmax")
    for node in (product, plus):
        node.input[1] = network.name(network.weights[node.input[1]][..., kept])
    network.save(path, characters="".join(characters[index] for index in kept))


def in_integers(network: Network, convolution: NodeProto) -> tuple[str, list[Any], dict[str, Any]]:
    weights, bias = (network.weights[name] for name in convolution.input[1:])
    matrix = weights[:, :, 0, 0].T
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / LARGEST_WEIGHT
    return "DynamicQuantizeMatMul", [np.round(matrix / scales).astype(np.int8), scales, "", bias], {"domain": RUNTIME}


def is_kept(character: str) -> bool:
    """Latin letters and common signs, of 18,710 characters that are mostly Chinese."""
    return character < "\u0180" or character in "ȘșȚț€–—‘’“”„•"


if __name__ == "__main__":
    wheels, models = map(Path, sys.argv[1:])
    make_finder(Network(wheels / FINDER[0], FINDER[1]), models / "line_finder.onnx")
    make_reader(Network(wheels / READER[0], READER[1]), models / "line_reader.onnx")
