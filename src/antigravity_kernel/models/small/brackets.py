"""Brackets that a small model puts in the wrong place, where what it meant is plain."""

import ast
from functools import reduce


def with_brackets_mended(tree: ast.Module) -> str | None:
    """The code, if any needed mending."""
    mender = _Mender()
    mended = mender.visit(tree)
    return ast.unparse(mended) if mender.changed else None


class _Mender(ast.NodeTransformer):
    changed = False

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """`print(x).sum()` is `print(x.sum())`."""
        outer = node.value
        while isinstance(outer, ast.Call | ast.Attribute | ast.Subscript):
            inner = outer.func if isinstance(outer, ast.Call) else outer.value
            match outer, inner:
                case ast.Attribute() | ast.Subscript(), ast.Call(ast.Name("print"), [printed], []):
                    outer.value = printed
                    node.value = ast.Call(ast.Name("print"), [node.value], [])
                    self.changed = True
                    break
            outer = inner
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`t.a == 1 & t.b > 2` is `(t.a == 1) & (t.b > 2)`."""
        self.generic_visit(node)
        joints = [each for each in node.comparators[:-1] if isinstance(each, ast.BinOp)]
        if not joints or len(joints) != len(node.ops) - 1 or not all(map(_joins, joints)):
            return node
        if len({type(joint.op) for joint in joints}) > 1:
            return node
        lefts = [node.left, *(joint.right for joint in joints)]
        rights = [*(joint.left for joint in joints), node.comparators[-1]]
        conditions: list[ast.expr] = [
            ast.Compare(left, [op], [right])
            for left, op, right in zip(lefts, node.ops, rights, strict=True)
        ]
        self.changed = True
        return reduce(lambda left, right: ast.BinOp(left, joints[0].op, right), conditions)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """`(t.a > 1) & (t.b > 2).sum()` is the sum of both."""
        self.generic_visit(node)
        match node.right:
            case ast.Call(ast.Attribute(ast.Compare() as last, "sum" | "mean") as method):
                if _joins(node):
                    method.value = ast.BinOp(node.left, node.op, last)
                    self.changed = True
                    return node.right
        return node


def _joins(node: ast.BinOp) -> bool:
    return isinstance(node.op, ast.BitAnd | ast.BitOr)
