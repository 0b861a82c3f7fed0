"""Opens ONNX files and the record in them."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from thermocount.errors import UserError
from thermocount.model.record import RECORD_NAME, Record


def load_onnx(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
        onnx.checker.check_model(model)
    except OSError as error:
        raise UserError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise UserError(f"{path} is not a whole ONNX file. Copy or export it again.") from error
    return model


def stored_record(model: onnx.ModelProto) -> Record | None:
    texts = [entry.value for entry in model.metadata_props if entry.key == RECORD_NAME]
    return Record.from_json(texts[0]) if texts else None


def load_detector(path: Path) -> tuple[onnx.ModelProto, Record]:
    model = load_onnx(path)
    record = stored_record(model)
    if record is None:
        raise UserError(f"{path} does not say what it detects. Make it with `export`.")
    return model, record
