#include "causalgan/engine/loop/event_file.h"
#include <fmt/format.h>
#include <bit>
#include <chrono>
#include "causalgan/core/hash.h"

namespace causalgan {
namespace {

// These functions encode the few protocol buffer messages that are needed. The field numbers come
// from TensorBoard's event.proto and summary.proto.

template <typename Number>
std::string raw_bytes(Number number) {
  return std::string(as_chars(std::span(&number, 1)));
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 128; number /= 128) bytes += static_cast<char>(number % 128 + 128);
  return bytes + static_cast<char>(number);
}

std::string integer_field(unsigned field, std::uint64_t number) {
  return varint(field * 8) + varint(number);
}

template <typename Real>
std::string real_field(unsigned field, Real number) {
  return varint(field * 8 + (sizeof(Real) == 8 ? 1 : 5)) + raw_bytes(number);
}

/// Encodes a length-delimited field, which holds text or a nested message.
std::string bytes_field(unsigned field, std::string_view bytes) {
  return varint(field * 8 + 2) + varint(bytes.size()) + std::string(bytes);
}

enum EventField : unsigned {
  kWallTime = 1,
  kStep = 2,
  kFileVersion = 3,
  kSummary = 5,
  kSessionLog = 7
};

/// Encodes one entry of a Summary message, with its tag.
std::string tagged_value(std::string_view tag, const std::string& content) {
  return bytes_field(1, bytes_field(1, tag) + content);
}

std::string with_checksum(const std::string& bytes) {
  return bytes + raw_bytes<std::uint32_t>(std::rotr(crc32c(bytes), 15) + 0xa282ead8U);
}

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Names the file after the current time, because TensorBoard reads a folder's files in the order
/// of their names.
fs::path new_event_path(const fs::path& folder) {
  make_folder(folder);
  return folder / fmt::format("events.out.tfevents.{:.6f}", wall_time());
}

}  // namespace

EventFile::EventFile(const fs::path& folder, std::int64_t resumed_step)
    : file_(new_event_path(folder), File::Mode::append) {
  write_event(0, bytes_field(kFileVersion, "brain.Event:2"));
  write_event(resumed_step + 1, bytes_field(kSessionLog, integer_field(/*status*/ 1, /*START*/ 1)));
}

void EventFile::write_scalars(std::int64_t step, std::string_view group,
                              const NamedValues& values) {
  std::string summary;
  for (const auto& [name, value] : values) {
    summary +=
        tagged_value(fmt::format("{}/{}", group, name), real_field(/*simple_value*/ 2, value));
  }
  if (!summary.empty()) write_event(step, bytes_field(kSummary, summary));
}

void EventFile::write_image(std::int64_t step, std::string_view tag, const Image& image,
                            std::string_view png) {
  const std::string message = integer_field(1, image.height) + integer_field(2, image.width) +
                              integer_field(3, image.channels) + bytes_field(4, png);
  write_event(step, bytes_field(kSummary, tagged_value(tag, bytes_field(/*image*/ 4, message))));
}

void EventFile::write_event(std::int64_t step, const std::string& content) {
  const std::string event =
      real_field(kWallTime, wall_time()) + integer_field(kStep, step) + content;
  file_.write(with_checksum(raw_bytes<std::uint64_t>(event.size())) + with_checksum(event));
}

}  // namespace causalgan
