"""Each libcst operator, with its spelling and its counterpart in `ast`."""

from __future__ import annotations

import ast

import libcst as cst

_ARITHMETIC: list[tuple[type, type, str, ast.operator]] = [
    (cst.Add, cst.AddAssign, "+", ast.Add()),
    (cst.Subtract, cst.SubtractAssign, "-", ast.Sub()),
    (cst.Multiply, cst.MultiplyAssign, "*", ast.Mult()),
    (cst.MatrixMultiply, cst.MatrixMultiplyAssign, "@", ast.MatMult()),
    (cst.Divide, cst.DivideAssign, "/", ast.Div()),
    (cst.FloorDivide, cst.FloorDivideAssign, "//", ast.FloorDiv()),
    (cst.Modulo, cst.ModuloAssign, "%", ast.Mod()),
    (cst.Power, cst.PowerAssign, "**", ast.Pow()),
    (cst.LeftShift, cst.LeftShiftAssign, "<<", ast.LShift()),
    (cst.RightShift, cst.RightShiftAssign, ">>", ast.RShift()),
    (cst.BitOr, cst.BitOrAssign, "|", ast.BitOr()),
    (cst.BitAnd, cst.BitAndAssign, "&", ast.BitAnd()),
    (cst.BitXor, cst.BitXorAssign, "^", ast.BitXor()),
]
BINARY = {kind: (sign, op) for *kinds, sign, op in _ARITHMETIC for kind in kinds}

UNARY: dict[type, tuple[str, ast.unaryop]] = {
    cst.Plus: ("+", ast.UAdd()),
    cst.Minus: ("-", ast.USub()),
    cst.BitInvert: ("~", ast.Invert()),
    cst.Not: ("not", ast.Not()),
}

BOOLEAN: dict[type, tuple[str, ast.boolop]] = {
    cst.And: ("and", ast.And()),
    cst.Or: ("or", ast.Or()),
}

# Moving past the last word of an operator moves past all of it.
COMPARISON: dict[type, tuple[str, ast.cmpop]] = {
    cst.Equal: ("==", ast.Eq()),
    cst.NotEqual: ("!=", ast.NotEq()),
    cst.LessThan: ("<", ast.Lt()),
    cst.LessThanEqual: ("<=", ast.LtE()),
    cst.GreaterThan: (">", ast.Gt()),
    cst.GreaterThanEqual: (">=", ast.GtE()),
    cst.In: ("in", ast.In()),
    cst.NotIn: ("in", ast.NotIn()),
    cst.Is: ("is", ast.Is()),
    cst.IsNot: ("not", ast.IsNot()),
}
