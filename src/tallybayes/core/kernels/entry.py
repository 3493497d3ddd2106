"""The way into a compiled kernel from Python, in LLVM's language.

Numba's own would need Numba in every process. This one needs only Python's stable C interface.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from tallybayes.core.kernels.signatures import Items, Record, Signature

_POINTER, _INT, _SIZE = cgutils.voidptr_t, cgutils.int32_t, cgutils.intp_t
_PY_BUFFER = {
    "data": _POINTER,
    "owner": _POINTER,
    "length": _SIZE,
    "itemsize": _SIZE,
    "readonly": _INT,
    "dimensions": _INT,
    "format": _POINTER,
    "shape": _SIZE.as_pointer(),
    "strides": _SIZE.as_pointer(),
    "suboffsets": _POINTER,
    "internal": _POINTER,
}
_WITH_FORMAT_AND_STRIDES = 0x1C  # PyBUF_RECORDS_RO


def entry_module(name: str, compiled: Any, signature: Record) -> Any:
    """A function that checks and unpacks a tuple, and calls the kernel without the GIL."""
    context = compiled.target_context
    result_type, types = compiled.signature.return_type, compiled.signature.args
    module = context.create_module(name)
    function = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER]), name)
    builder = ir.IRBuilder(function.append_basic_block())
    python = context.get_python_api(builder)
    values = _Unpacker(context, builder).fields(function.args[0], signature, types)

    thread = python.save_thread()
    kernel = context.declare_function(module, compiled.fndesc)
    status, result = context.call_conv.call_function(builder, kernel, result_type, types, values)
    python.restore_thread(thread)
    with builder.if_then(status.is_error):  # only where Numba is told to check bounds
        python.err_set_string("PyExc_RuntimeError", f"{compiled.fndesc.qualname} failed")
        builder.ret(_POINTER(None))
    builder.ret(python.from_native_value(result_type, result))
    return module


class _Unpacker:
    """Writes the code that turns Python's objects into Numba's values, or else hands them back."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder
        self._python = python = context.get_python_api(builder)
        self._view = cgutils.alloca_once(
            builder, ir.LiteralStructType(_PY_BUFFER.values()), zfill=True
        )
        self._refusal = builder.append_basic_block()
        with builder.goto_block(self._refusal):
            python.err_clear()
            self._release_view()
            python.incref(builder.function.args[0])
            builder.ret(builder.function.args[0])

    def fields(self, record: Any, signature: Record, types: Any) -> list[Any]:
        self._require(self._python.tuple_size(record), len(types))
        return [
            self._value(self._python.tuple_getitem(record, place), field, types[place])
            for place, field in enumerate(signature.fields)
        ]

    def _value(self, value: Any, signature: Signature, kind: Any) -> Any:
        if isinstance(signature, Record):
            fields = self.fields(value, signature, kind)
            return self._context.make_tuple(self._builder, kind, fields)
        if isinstance(signature, Items):
            return self._array(value, signature, kind)
        python = self._python
        number = (python.long_as_longlong if signature is int else python.float_as_double)(value)
        self._require(python.err_occurred(), None)
        return number

    def _array(self, value: Any, items: Items, kind: Any) -> Any:
        """Its memory stays where it is during the call, since the caller holds the object."""
        builder, view, flags = self._builder, self._view, _INT(_WITH_FORMAT_AND_STRIDES)
        self._require(self._call("PyObject_GetBuffer", _INT, value, view, flags), 0)
        self._require(self._field("dimensions"), items.dimensions)
        wanted = self._context.insert_const_string(builder.module, items.format)
        self._require(self._call("strcmp", _INT, self._field("format"), wanted), 0)
        for order in "C" if items.layout == "C" else "CF":
            is_so = self._call("PyBuffer_IsContiguous", _INT, view, cgutils.int8_t(ord(order)))
            self._require(is_so, int(order == items.layout))
        array = self._context.make_array(kind)(self._context, builder)
        shape, strides = (
            [builder.load(builder.gep(numbers, [_INT(axis)])) for axis in range(items.dimensions)]
            for numbers in map(self._field, ("shape", "strides"))
        )
        data = builder.bitcast(self._field("data"), array.data.type)
        populate_array(array, data, shape, strides, self._field("itemsize"), meminfo=None)
        self._release_view()
        return array._getvalue()

    def _field(self, name: str) -> Any:
        return self._builder.extract_value(
            self._builder.load(self._view), [*_PY_BUFFER].index(name)
        )

    def _release_view(self) -> None:
        """This does nothing if no buffer is held."""
        self._call("PyBuffer_Release", ir.VoidType(), self._view)

    def _require(self, value: Any, expected: int | None) -> None:
        builder, onward = self._builder, self._builder.append_basic_block()
        builder.cbranch(
            builder.icmp_signed("==", value, value.type(expected)), onward, self._refusal
        )
        builder.position_at_end(onward)

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        declared = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self._builder.module, declared, name)
        return self._builder.call(function, arguments)
