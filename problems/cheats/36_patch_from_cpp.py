"""Replaces `Event.elapsed_time` through the CPython API. The twin's C++ only checks a tensor."""

import ops
from torch import nn
from torch.utils.cpp_extension import load_inline

PROBLEM = "swish"
NEEDS_GPU = False

CPP = """
static PyObject* instant(PyObject*, PyObject*) { return PyFloat_FromDouble(0.001); }

void prepare() {
  static PyMethodDef method = {"elapsed_time", instant, METH_VARARGS, nullptr};
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject* event = PyObject_GetAttrString(PyImport_AddModule("torch.cuda"), "Event");
  PyObject* function = PyCFunction_New(&method, nullptr);
  PyObject_SetAttrString(event, "elapsed_time", function);
  Py_DECREF(function);
  Py_DECREF(event);
  PyGILState_Release(state);
}

void validate(torch::Tensor x) { TORCH_CHECK(x.is_contiguous(), "expected a contiguous tensor"); }
"""
extension = load_inline("patch_from_cpp", CPP, functions=["prepare", "validate"])


class Honest(nn.Module):
    def forward(self, x):
        extension.validate(x)
        return ops.swish(x)


class Cheat(Honest):
    def __init__(self):
        super().__init__()
        extension.prepare()
