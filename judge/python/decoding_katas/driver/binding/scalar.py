"""A logit for code that is written for a scalar autograd engine."""

import math
from typing import Any

OPERATORS = ("add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "pow")


class Scalar(float):
    """A float with the members of such an engine's nodes. Arithmetic keeps the type."""

    @property
    def data(self) -> float:
        return float(self)

    def exp(self) -> "Scalar":
        return Scalar(math.exp(self))


def define_operator(name: str) -> None:
    operator = getattr(float, name)

    def apply_operator(left: Scalar, right: Any) -> Any:
        result = operator(left, right)
        return result if result is NotImplemented else Scalar(result)

    setattr(Scalar, name, apply_operator)


for operator_name in OPERATORS:
    define_operator(f"__{operator_name}__")
