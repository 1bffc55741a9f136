// LibTorch's operations on the stand-in. Most are done by the CPU's kernel, on the same memory.

#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/Resize.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <torch/library.h>

#include <set>

#include "stand_in/stand_in.h"

namespace causalgan::stand_in {
namespace {

using torch::jit::Stack;

/// A tensor on `device` with the memory and the shape of `tensor`.
at::Tensor view_on(c10::Device device, const at::Tensor& tensor) {
  const auto owner = std::make_shared<c10::Storage>(tensor.storage());
  c10::Storage storage(c10::Storage::use_byte_size_t(), owner->nbytes(),
                       memory_on(device, owner->mutable_data(), owner));
  at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), device.is_cpu() ? c10::DispatchKey::CPU : c10::DispatchKey::PrivateUse1,
      tensor.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                    tensor.storage_offset());
  return view;
}

/// Returns `value` with `change` applied to each tensor in it.
c10::IValue map_tensors(const c10::IValue& value,
                        const std::function<at::Tensor(const at::Tensor&)>& change) {
  if (value.isTensor()) return value.toTensor().defined() ? change(value.toTensor()) : value;
  if (!value.isList()) return value;
  c10::impl::GenericList list(value.toList().elementType());
  for (const c10::IValue& item : value.toListRef()) list.push_back(map_tensors(item, change));
  return list;
}

std::vector<at::Tensor> tensors_in(const Stack& values) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : values)
    map_tensors(value, [&](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
  return tensors;
}

/// Returns the one device of an operation's tensors. As with CUDA, a single number may be the
/// CPU's.
c10::Device device_of(const std::vector<at::Tensor>& tensors, std::string_view operation) {
  const auto first = std::ranges::find_if_not(tensors, &at::Tensor::is_cpu);
  const c10::Device device = first == tensors.end() ? current_device() : first->device();
  for (const at::Tensor& tensor : tensors) {
    TORCH_CHECK(tensor.device() == device || (tensor.is_cpu() && tensor.dim() == 0), operation,
                " expected all tensors to be on the same device, but found ", device, " and ",
                tensor.device());
  }
  return device;
}

/// Runs `compute`, which returns tensors on the CPU. A replay writes into the same tensors again.
Stack launch(std::int64_t count, const std::function<Stack()>& compute) {
  Stack results = compute();
  note_launches(count, [compute, targets = tensors_in(results)] {
    for (std::size_t i = 0; const at::Tensor& result : tensors_in(compute()))
      targets.at(i++).copy_(result);
  });
  return results;
}

bool makes_host_wait(const std::string& name, const std::vector<at::Tensor>& tensors) {
  // The host needs these operations' values, or the size of their result.
  static const std::set<std::string> kWaiting = {"aten::_local_scalar_dense",
                                                 "aten::equal",
                                                 "aten::nonzero",
                                                 "aten::masked_select",
                                                 "aten::_unique2",
                                                 "aten::unique_dim",
                                                 "aten::bincount"};
  const auto is_mask = [](const at::Tensor& x) { return x.scalar_type() == at::kBool; };
  return kWaiting.contains(name) || ((name == "aten::index" || name == "aten::_index_put_impl_") &&
                                     std::ranges::any_of(tensors, is_mask));
}

void run_on_cpu(const c10::OperatorHandle& operation, Stack* stack) {
  const c10::FunctionSchema& schema = operation.schema();
  const Stack given = torch::jit::pop(*stack, schema.arguments().size());
  const std::vector<at::Tensor> tensors = tensors_in(given);
  const c10::Device device = device_of(tensors, schema.name());
  if (makes_host_wait(schema.name(), tensors)) note_host_wait(schema.name());
  if (schema.name() == "aten::_cdist_backward") {
    const std::int64_t bytes = tensors[1].nbytes() * tensors[2].size(-2);
    counts().cdist_bytes = std::max(counts().cdist_bytes.load(), bytes);
  }

  Stack arguments;
  for (const c10::IValue& value : given) {
    // An empty tensor may be an output that the operation resizes.
    arguments.push_back(map_tensors(value, [](const at::Tensor& x) {
      return x.numel() == 0 ? at::empty(x.sizes(), x.scalar_type()) : host_view(x);
    }));
    if (value.isDevice()) arguments.back() = c10::Device(c10::kCPU);
  }
  const Stack results = launch(1, [operation, arguments] {
    Stack values = arguments;
    operation.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &values);
    return values;
  });

  const std::vector<at::Tensor> views = tensors_in(arguments);
  const auto to_device = [&](const at::Tensor& result) {
    const auto own = std::ranges::find_if(views, [&](const auto& x) { return x.is_same(result); });
    if (own == views.end()) return view_on(device, result);
    const at::Tensor& original = tensors[own - views.begin()];
    if (original.numel() == 0)
      original.unsafeGetTensorImpl()->set_storage_keep_dtype(view_on(device, result).storage());
    if (original.sizes() != result.sizes())
      original.unsafeGetTensorImpl()->set_sizes_and_strides(result.sizes(), result.strides());
    return original;
  };
  for (const c10::IValue& result : results) stack->push_back(map_tensors(result, to_device));
}

constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

at::Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                 std::optional<bool> /*is_pinned*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(size, &allocator(), kKeys, type.value_or(at::kFloat), format);
}

at::Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef strides,
                         std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> device, std::optional<bool> /*is_pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(size, strides, &allocator(), kKeys,
                                           type.value_or(at::kFloat));
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): LibTorch fixes the signature
const at::Tensor& resize(const at::Tensor& self, at::IntArrayRef size,
                         std::optional<at::MemoryFormat> format) {
  if (self.sizes() == size) return self;
  const at::Tensor fresh = empty(size, self.scalar_type(), {}, self.device(), {}, format);
  if (fresh.numel() > self.numel())
    self.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
  self.unsafeGetTensorImpl()->set_sizes_and_strides(size, fresh.strides());
  return self;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool is_queued) {
  if (to.numel() == 0) return to;
  const at::Tensor& other = from.is_cpu() ? from : to;
  if (other.is_cpu() && !(is_queued && is_pinned(other.data_ptr())))
    note_host_wait("a copy between the host and a GPU");
  launch(1, [source = host_view(from), target = host_view(to)] {
    target.copy_(source);
    return Stack();
  });
  return to;
}

at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight,
                    const std::optional<at::Tensor>& bias, at::IntArrayRef stride,
                    at::IntArrayRef padding, at::IntArrayRef dilation, bool is_transposed,
                    at::IntArrayRef extra, std::int64_t groups) {
  const at::Tensor shift = bias.value_or(at::Tensor());
  const c10::Device device = device_of(tensors_in({input, weight, shift}), "a convolution");
  const Stack results =
      launch(shift.defined() ? 2 : 1,
             [=, x = host_view(input), w = host_view(weight), b = host_view(shift),
              s = stride.vec(), p = padding.vec(), d = dilation.vec(), e = extra.vec()] {
               return Stack{at::convolution(x, w, b, s, p, d, is_transposed, e, groups)};
             });
  return view_on(device, results[0].toTensor());
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> convolve_backward(
    const at::Tensor& gradient, const at::Tensor& input, const at::Tensor& weight,
    at::IntArrayRef stride, at::IntArrayRef padding, at::IntArrayRef dilation, bool is_transposed,
    at::IntArrayRef extra, std::int64_t groups, std::array<bool, 3> mask) {
  const c10::Device device = device_of({gradient, input, weight}, "a convolution");
  const Stack results =
      launch(std::ranges::count(mask, true),
             [=, g = host_view(gradient), x = host_view(input), w = host_view(weight),
              s = stride.vec(), p = padding.vec(), d = dilation.vec(), e = extra.vec()] {
               const auto [by_input, by_weight, by_bias] = at::convolution_backward(
                   g, x, w, {g.size(1)}, s, p, d, is_transposed, e, groups, mask);
               return Stack{by_input, by_weight, by_bias};
             });
  const auto result = [&](std::size_t i) {
    return mask.at(i) ? view_on(device, results[i].toTensor()) : at::Tensor();
  };
  return {result(0), result(1), result(2)};
}

}  // namespace

at::Tensor host_view(const at::Tensor& tensor) {
  return tensor.defined() && !tensor.is_cpu() ? view_on(c10::kCPU, tensor) : tensor;
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<run_on_cpu>());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", resize);
  library.impl("_copy_from", copy_from);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  library.impl("convolution_overrideable", convolve);
  library.impl("convolution_backward_overrideable", convolve_backward);
  // CUDA has one kernel for each of these, where other devices get several operations.
  for (const char* name : {"native_group_norm", "_fused_adam_", "arange.start_out"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<run_on_cpu>());
}

}  // namespace causalgan::stand_in
