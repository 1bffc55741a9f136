#include <gdcmImageApplyLookupTable.h>
#include <gdcmImageReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "data/images/codecs.h"
#include "data/images/samples.h"

// Only the pixels leave this file. GDCM's own messages may quote tags, so none is shown or passed on.
namespace causalgan {
namespace {

using Colours = gdcm::PhotometricInterpretation;

/// Returns the bytes of a tag in group 0x28, which describes how pixels are shown.
std::string_view pixel_tag(const gdcm::DataSet& tags, std::uint16_t element) {
  const gdcm::ByteValue* value = tags.GetDataElement({0x28, element}).GetByteValue();
  return value == nullptr ? "" : std::string_view(value->GetPointer(), value->GetLength());
}

/// Returns the first of the numbers that such a tag spells.
std::optional<double> pixel_number(const gdcm::DataSet& tags, std::uint16_t element) {
  const std::string_view text = pixel_tag(tags, element);
  return parse_number(trim(text.substr(0, text.find_first_of(std::string_view("\\\0", 2)))));
}

/// Returns the first item of a sequence, or no tags if there is none.
gdcm::DataSet first_item(const gdcm::DataSet& tags, const gdcm::Tag& sequence) {
  if (!tags.FindDataElement(sequence)) return {};
  const auto items = tags.GetDataElement(sequence).GetValueAsSQ();
  if (!items || items->GetNumberOfItems() == 0) return {};
  return items->GetItem(1).GetNestedDataSet();
}

/// The enhanced kinds of file keep the rescale and the window in a `group` of their own.
gdcm::DataSet tags_of_group(const gdcm::DataSet& tags, std::uint16_t group) {
  for (const gdcm::Tag& frames : {gdcm::Tag(0x5200, 0x9230), gdcm::Tag(0x5200, 0x9229)}) {
    const gdcm::DataSet found = first_item(first_item(tags, frames), {0x28, group});
    if (!found.IsEmpty()) return found;
  }
  return tags;
}

/// Replaces the values from the lookup table that `sequence` holds. Returns the greatest value that
/// the table can give, or nothing if there is no table.
std::optional<double> look_up(const gdcm::DataSet& tags, std::uint16_t sequence, bool is_signed,
                              std::vector<double>& values) {
  const gdcm::DataSet table = first_item(tags, {0x28, sequence});
  const std::string_view descriptor = pixel_tag(table, 0x3002);
  const std::string_view entries = pixel_tag(table, 0x3006);
  if (table.IsEmpty()) return std::nullopt;
  if (descriptor.size() != 6 || entries.size() < 2)
    throw InputError("broken DICOM: its lookup table cannot be read");
  using enum SampleType::Kind;
  const SampleType word{natural, 2};
  const SampleType entry{natural, word.read(descriptor, 0) == static_cast<double>(entries.size()) ? 1 : 2};
  const double first = SampleType{is_signed ? integer : natural, 2}.read(descriptor, 1);
  const std::size_t last = entries.size() / entry.bytes - 1;
  for (double& value : values) {
    value = entry.read(
        entries, static_cast<std::size_t>(std::clamp(value - first, 0.0, static_cast<double>(last))));
  }
  return std::exp2(std::clamp(word.read(descriptor, 2), 1.0, 16.0)) - 1;
}

/// Converts stored values to the modality's units, such as Hounsfield's.
void rescale(const gdcm::DataSet& tags, bool is_signed, std::vector<double>& values) {
  if (look_up(tags, 0x3000, is_signed, values)) return;
  const gdcm::DataSet line = tags_of_group(tags, 0x9145);
  const double intercept = pixel_number(line, 0x1052).value_or(0);
  const double slope = pixel_number(line, 0x1053).value_or(1);
  if (slope == 0 || std::max(std::abs(slope), std::abs(intercept)) > 1e100)
    throw InputError("broken DICOM: its rescale is impossible");
  for (double& value : values) value = value * slope + intercept;
}

/// Returns the file's own window, or nothing. A window that is not linear is applied to the values.
std::optional<Window> own_window(const gdcm::DataSet& tags, bool is_signed,
                                 std::vector<double>& values) {
  const gdcm::DataSet display = tags_of_group(tags, 0x9132);
  const std::optional<double> centre = pixel_number(display, 0x1050);
  const double width = pixel_number(display, 0x1051).value_or(0);
  if (!centre || width <= 0) {
    const std::optional<double> top = look_up(display, 0x3010, is_signed, values);
    return top ? std::optional(Window{0, *top}) : std::nullopt;
  }
  const std::string_view function = pixel_tag(display, 0x1056);
  if (function.starts_with("SIGMOID")) {
    for (double& value : values) value = 1 / (1 + std::exp(-4 * (value - *centre) / width));
    return Window{0, 1};
  }
  // The standard's plain window ends one unit early, because it counts whole values.
  const bool is_exact = function.starts_with("LINEAR_EXACT") || width <= 1;
  return Window{*centre - width / 2, *centre + width / 2 - (is_exact ? 0 : 1)};
}

Image shade_grey(const gdcm::DataSet& tags, const gdcm::Image& stored, const Samples& samples,
                 const Window& window) {
  Image image = blank_image(samples.width, samples.height, 1);
  const bool is_signed = samples.type.kind == SampleType::Kind::integer;
  std::vector<double> values(image.pixels.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = samples.type.read(samples.data, i);
  rescale(tags, is_signed, values);
  const auto [least, most] = std::ranges::minmax(values);
  std::optional<Window> taken = window;
  if (window == Window()) taken = own_window(tags, is_signed || least < 0, values);
  if (!taken)
    taken = samples.type.bytes == 1 && least >= 0 && most <= 255 ? Window{0, 255} : Window{least, most};
  const bool is_inverted = stored.GetPhotometricInterpretation() == Colours::MONOCHROME1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int shade = taken->high > taken->low ? through_window(values[i], *taken) : 0;
    image.pixels[i] = is_inverted ? 255 - shade : shade;
  }
  image.peak_of_16_bits = 65535;
  return image;
}

Image shade_colours(const gdcm::Image& stored, Samples samples) {
  samples.strides = {3 * samples.width, 3, 1};
  if (stored.GetPlanarConfiguration() == 1)
    samples.strides = {samples.width, 1, samples.width * samples.height};
  Image image = shade_samples(samples, {0, std::exp2(stored.GetPixelFormat().GetBitsStored()) - 1});
  if (image.peak_of_16_bits > 0) image.peak_of_16_bits = 65535;
  const Colours& colours = stored.GetPhotometricInterpretation();
  if (colours != Colours::YBR_FULL && colours != Colours::YBR_FULL_422) return image;
  for (std::size_t i = 0; i < image.pixels.size(); i += 3) {
    const double luma = image.pixels[i];
    const double blue = image.pixels[i + 1] - 128;
    const double red = image.pixels[i + 2] - 128;
    image.pixels[i] = through_window(luma + 1.402 * red, {0, 255});
    image.pixels[i + 1] = through_window(luma - 0.344136 * blue - 0.714136 * red, {0, 255});
    image.pixels[i + 2] = through_window(luma + 1.772 * blue, {0, 255});
  }
  return image;
}

Image shade_stored(const gdcm::DataSet& tags, const gdcm::Image& stored, const Window& window) {
  using enum SampleType::Kind;
  const gdcm::PixelFormat& format = stored.GetPixelFormat();
  const SampleType type{format.GetPixelRepresentation() == 1 ? integer : natural,
                        format.GetBitsAllocated() / 8};
  Samples samples{{}, type, stored.GetColumns(), stored.GetRows(), format.GetSamplesPerPixel()};
  const Colours& colours = stored.GetPhotometricInterpretation();
  const bool is_grey = colours == Colours::MONOCHROME1 || colours == Colours::MONOCHROME2;
  if (!type.is_known() || format.GetBitsAllocated() % 8 != 0 || samples.channels != (is_grey ? 1 : 3))
    throw InputError("its DICOM pixels are neither grey nor colour, of 8 to 32 bits");
  std::string data(stored.GetBufferLength(), '\0');
  if (std::ssize(data) < samples.width * samples.height * samples.channels * type.bytes ||
      !stored.GetBuffer(data.data()))
    throw InputError("broken DICOM: its pixels cannot be decoded");
  samples.data = data;
  return is_grey ? shade_grey(tags, stored, samples, window) : shade_colours(stored, samples);
}

/// A stream that remembers whether a read went past its end, which GDCM forgives within the pixels.
class WatchedBytes : public std::stringbuf {
 public:
  explicit WatchedBytes(std::string_view bytes) : std::stringbuf(std::string(bytes), std::ios::in) {}
  bool is_cut_short = false;

 protected:
  std::streamsize xsgetn(char* out, std::streamsize count) override {
    const std::streamsize got = std::stringbuf::xsgetn(out, count);
    constexpr std::streamsize kTag = 4;  // The end of every file is found by failing to read a tag.
    is_cut_short |= got < count && count > kTag;
    return got;
  }
};

Image read_dicom(std::string_view bytes, const Window& window) {
  WatchedBytes watched(bytes);
  std::istream stream(&watched);
  gdcm::ImageReader reader;
  reader.SetStream(stream);
  if (!reader.Read()) throw InputError("broken DICOM: it is damaged, or holds no picture");
  if (watched.is_cut_short) throw InputError("broken DICOM: it was cut short");
  const gdcm::Image& stored = reader.GetImage();
  if (stored.GetNumberOfDimensions() > 2 && stored.GetDimension(2) > 1)
    throw InputError("it has several frames. Save each as a file of its own.");
  blank_image(stored.GetColumns(), stored.GetRows(), 1);  // This checks the size.
  const gdcm::DataSet& tags = reader.GetFile().GetDataSet();
  if (stored.GetPhotometricInterpretation() != Colours::PALETTE_COLOR)
    return shade_stored(tags, stored, window);
  gdcm::ImageApplyLookupTable palette;
  palette.SetInput(stored);
  if (!palette.Apply()) throw InputError("broken DICOM: its palette cannot be applied");
  return shade_stored(tags, palette.GetOutput(), window);
}

}  // namespace

Decoded decode_dicom(std::string_view bytes, const Window& window) try {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
  return {read_dicom(bytes, window), ""};
} catch (const InputError&) {
  throw;
} catch (...) {  // GDCM also throws plain strings.
  throw InputError("broken DICOM: it cannot be read");
}

}  // namespace causalgan
