#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmb.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmimage/diregist.h>
#include <dcmtk/dcmimgle/dcmimage.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/codecs.h"
#include "causalgan/data/images/jpeg2000.h"
#include "causalgan/data/images/samples.h"

// Only the pixels leave this file. DCMTK's log may quote tags, so it is switched off.
namespace causalgan {
namespace {

std::string tag_text(DcmItem& tags, const DcmTagKey& key) {
  OFString text;
  tags.findAndGetOFString(key, text);
  return {text.data(), text.size()};
}

/// Returns the first of a tag's numbers.
std::optional<double> tag_number(DcmItem& tags, const DcmTagKey& key) {
  return parse_number(tag_text(tags, key));
}

int tag_count(DcmItem& tags, const DcmTagKey& key) {
  Uint16 count = 0;
  tags.findAndGetUint16(key, count);
  return count;
}

/// Returns the first item of a sequence, or null.
DcmItem* first_item(DcmItem* tags, const DcmTagKey& sequence) {
  DcmItem* item = nullptr;
  if (tags != nullptr) tags->findAndGetSequenceItem(sequence, item);
  return item;
}

/// The enhanced kinds of file keep the rescale and the window in a `group` of their own.
DcmItem& tags_of_group(DcmItem& tags, const DcmTagKey& group) {
  for (const DcmTagKey& frames :
       {DCM_PerFrameFunctionalGroupsSequence, DCM_SharedFunctionalGroupsSequence}) {
    if (DcmItem* found = first_item(first_item(&tags, frames), group)) return *found;
  }
  return tags;
}

/// Returns a tag's 16-bit words, whether or not they are signed.
std::span<const Uint16> tag_words(DcmItem& tags, const DcmTagKey& key) {
  const Uint16* words = nullptr;
  const Sint16* signed_words = nullptr;
  unsigned long count = 0;
  if (tags.findAndGetUint16Array(key, words, &count).good()) return {words, count};
  tags.findAndGetSint16Array(key, signed_words, &count);
  return {reinterpret_cast<const Uint16*>(signed_words), count};
}

/// Replaces the values from the lookup table that `sequence` holds. Returns the greatest value that
/// the table can give, or nothing if there is no table.
std::optional<double> look_up(DcmItem& tags, const DcmTagKey& sequence, bool is_signed,
                              std::vector<double>& values) {
  DcmItem* table = first_item(&tags, sequence);
  if (table == nullptr) return std::nullopt;
  const std::span descriptor = tag_words(*table, DCM_LUTDescriptor);  // count, first input, bits
  const std::string_view entries = as_chars(tag_words(*table, DCM_LUTData));
  if (descriptor.size() != 3 || entries.empty())
    throw InputError("broken DICOM: its lookup table cannot be read");
  const SampleType entry{.bytes = descriptor[0] == entries.size() ? 1 : 2};
  const double first = is_signed ? static_cast<Sint16>(descriptor[1]) : descriptor[1];
  const std::size_t last = entries.size() / entry.bytes - 1;
  for (double& value : values) {
    value = entry.read(entries, static_cast<std::size_t>(
                                    std::clamp(value - first, 0.0, static_cast<double>(last))));
  }
  return std::exp2(std::clamp<int>(descriptor[2], 1, 16)) - 1;
}

/// Converts stored values to the modality's units, such as Hounsfield's.
void rescale(DcmItem& tags, bool is_signed, std::vector<double>& values) {
  if (look_up(tags, DCM_ModalityLUTSequence, is_signed, values)) return;
  DcmItem& line = tags_of_group(tags, DCM_PixelValueTransformationSequence);
  const double intercept = tag_number(line, DCM_RescaleIntercept).value_or(0);
  const double slope = tag_number(line, DCM_RescaleSlope).value_or(1);
  if (slope == 0 || std::max(std::abs(slope), std::abs(intercept)) > 1e100)
    throw InputError("broken DICOM: its rescale is impossible");
  for (double& value : values) value = value * slope + intercept;
}

/// Returns the file's own window, or nothing. A window that is not linear is applied to the values.
std::optional<Window> own_window(DcmItem& tags, bool is_signed, std::vector<double>& values) {
  DcmItem& display = tags_of_group(tags, DCM_FrameVOILUTSequence);
  const std::optional<double> centre = tag_number(display, DCM_WindowCenter);
  const double width = tag_number(display, DCM_WindowWidth).value_or(0);
  if (!centre || width <= 0) {
    const std::optional<double> top = look_up(display, DCM_VOILUTSequence, is_signed, values);
    return top ? std::optional(Window{0, *top}) : std::nullopt;
  }
  const std::string function = tag_text(display, DCM_VOILUTFunction);
  if (function.starts_with("SIGMOID")) {
    for (double& value : values) value = 1 / (1 + std::exp(-4 * (value - *centre) / width));
    return Window{0, 1};
  }
  // The standard's plain window ends one unit early, because it counts whole values.
  const bool is_exact = function.starts_with("LINEAR_EXACT") || width <= 1;
  return Window{*centre - width / 2, *centre + width / 2 - (is_exact ? 0 : 1)};
}

/// Whether the first input of a VOI lookup table is a signed number. By the standard, it is if the
/// rescale can give a negative value, whatever values this file has.
bool has_signed_display_input(DcmItem& tags, bool is_signed) {
  if (first_item(&tags, DCM_ModalityLUTSequence) != nullptr) return false;
  const double count = std::exp2(std::min(tag_count(tags, DCM_BitsStored), 32));
  const double least = is_signed ? -count / 2 : 0;
  std::vector<double> ends = {least, least + count - 1};
  rescale(tags, is_signed, ends);
  return std::ranges::min(ends) < 0;
}

/// Marks the stored values that only fill the frame around the picture.
std::vector<bool> find_padding(DcmItem& tags, bool is_signed, const std::vector<double>& values) {
  const auto number = [&](const DcmTagKey& key) -> std::optional<double> {
    const std::span words = tag_words(tags, key);
    if (words.empty()) return std::nullopt;
    return is_signed ? static_cast<Sint16>(words[0]) : words[0];
  };
  std::vector<bool> is_padding(values.size());
  const std::optional<double> value = number(DCM_PixelPaddingValue);
  if (!value) return is_padding;
  const auto [low, high] =
      std::minmax({*value, number(DCM_PixelPaddingRangeLimit).value_or(*value)});
  for (std::size_t i = 0; i < values.size(); ++i)
    is_padding[i] = values[i] >= low && values[i] <= high;
  return is_padding;
}

bool has_hounsfield_units(DcmItem& tags) {
  DcmItem& line = tags_of_group(tags, DCM_PixelValueTransformationSequence);
  const std::string type = tag_text(line, DCM_RescaleType);
  return type == "HU" || (tag_text(tags, DCM_Modality) == "CT" && (type.empty() || type == "US") &&
                          tag_number(line, DCM_RescaleIntercept));
}

/// Describes the rescaled values, apart from the padding.
StoredValues describe_values(DcmItem& tags, const std::vector<double>& values,
                             const std::vector<bool>& is_padding) {
  constexpr double kBelowAir = -1024;
  StoredValues stored{Units::arbitrary, HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_padding[i]) continue;
    stored.least = std::min(stored.least, values[i]);
    stored.most = std::max(stored.most, values[i]);
  }
  if (stored.least > stored.most) stored.least = stored.most = 0;
  if (!has_hounsfield_units(tags)) return stored;
  stored.units = Units::hounsfield;
  DcmItem& display = tags_of_group(tags, DCM_FrameVOILUTSequence);
  const std::optional<double> centre = tag_number(display, DCM_WindowCenter);
  const double width = tag_number(display, DCM_WindowWidth).value_or(0);
  const bool has_window = centre && width > 1;
  stored.black = has_window ? *centre - width / 2 : std::max(stored.least, kBelowAir);
  stored.white = has_window ? *centre + width / 2 - 1 : stored.most;
  return stored;
}

void shade_grey(DcmItem& tags, const DiPixel& pixels, const Window& window, Image& image) {
  // DCMTK's representations are the unsigned and the signed numbers of 8, 16 and 32 bits, in order.
  const int representation = pixels.getRepresentation();
  const SampleType type{
      representation % 2 == 0 ? SampleType::Kind::natural : SampleType::Kind::integer,
      1 << (representation / 2)};
  const std::string_view data(static_cast<const char*>(pixels.getData()),
                              pixels.getCount() * type.bytes);
  std::vector<double> values(image.pixels.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = type.read(data, i);
  const bool is_signed = tag_count(tags, DCM_PixelRepresentation) == 1;
  const std::vector<bool> is_padding = window.reads_as_meant ? find_padding(tags, is_signed, values)
                                                             : std::vector<bool>(values.size());
  rescale(tags, is_signed, values);
  const StoredValues& stored = image.stored = describe_values(tags, values, is_padding);

  const bool is_bytes =
      tag_count(tags, DCM_BitsStored) == 8 && stored.least >= 0 && stored.most <= 255;
  Window ends = is_bytes ? Window{0, 255} : Window{stored.least, stored.most};
  if (!window.covers(stored.units) && window.scope != Window::Scope::each_own) {
    const bool has_signed_input = window.reads_as_meant ? has_signed_display_input(tags, is_signed)
                                                        : is_signed || stored.least < 0;
    ends = own_window(tags, has_signed_input, values).value_or(ends);
  }
  ends = ends_for(stored, window, ends);
  // A file that has both of these marks means one inversion by them.
  const bool is_inverted =
      tag_text(tags, DCM_PhotometricInterpretation) == "MONOCHROME1" ||
      (window.reads_as_meant && tag_text(tags, DCM_PresentationLUTShape) == "INVERSE");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int shade = ends.high > ends.low ? through_window(values[i], ends) : 0;
    if (!is_padding[i]) image.pixels[i] = is_inverted ? 255 - shade : shade;
  }
}

/// DCMTK has no decoder for JPEG 2000, so this replaces such pixels by plain ones.
void unpack_jpeg2000(DcmDataset& tags, DcmPixelData& pixels, const Image& shape) {
  DcmPixelSequence* fragments = nullptr;
  if (pixels.getEncapsulatedRepresentation(tags.getOriginalXfer(), nullptr, fragments).bad())
    throw InputError("broken DICOM: its pixels cannot be read");
  std::string stream;
  for (unsigned long i = 1; i < fragments->card(); ++i) {  // The first item lists offsets.
    DcmPixelItem* item = nullptr;
    Uint8* bytes = nullptr;
    if (fragments->getItem(item, i).good() && item->getUint8Array(bytes).good() && bytes != nullptr)
      stream.append(reinterpret_cast<const char*>(bytes), item->getLength());
  }
  const std::vector<std::uint16_t> samples =
      decode_jpeg2000(stream, shape.width, shape.height, tag_count(tags, DCM_SamplesPerPixel));
  tags.findAndDeleteElement(DCM_PixelData);
  tags.putAndInsertUint16Array(DCM_PixelData, samples.data(), samples.size());
  tags.putAndInsertUint16(DCM_BitsAllocated, 16);
  tags.putAndInsertUint16(DCM_PlanarConfiguration, 0);
  // The decoder has undone these two colour transforms.
  if (const std::string colours = tag_text(tags, DCM_PhotometricInterpretation);
      colours == "YBR_RCT" || colours == "YBR_ICT")
    tags.putAndInsertString(DCM_PhotometricInterpretation, "RGB");
}

void unpack_pixels(DcmDataset& tags, const Image& shape) {
  DcmElement* element = nullptr;
  tags.findAndGetElement(DCM_PixelData, element);
  auto* pixels = dynamic_cast<DcmPixelData*>(element);
  if (pixels == nullptr) throw InputError("the DICOM file holds no picture");
  const DcmXfer syntax(tags.getOriginalXfer());
  // Programs disagree about the order of the halves of such a number.
  if (syntax.isBigEndian() && tag_count(tags, DCM_BitsAllocated) > 16)
    throw InputError("DICOM pixels of 32 bits cannot be read in big-endian order");
  if (std::string_view(syntax.getXferName()).find("JPEG 2000") != std::string_view::npos) {
    unpack_jpeg2000(tags, *pixels, shape);
  } else if (tags.chooseRepresentation(EXS_LittleEndianExplicit, nullptr).bad()) {
    throw InputError("broken DICOM: its pixels cannot be decoded from {}", syntax.getXferName());
  }
  // DCMTK would fill missing pixels with black. Two pixels share their colour in YBR_FULL_422.
  const bool is_halved = tag_text(tags, DCM_PhotometricInterpretation) == "YBR_FULL_422";
  const std::int64_t bits = std::int64_t{shape.width} * shape.height *
                            tag_count(tags, DCM_BitsAllocated) *
                            (is_halved ? 2 : tag_count(tags, DCM_SamplesPerPixel));
  if (tags.findAndGetElement(DCM_PixelData, element).bad() || element->getLength() < bits / 8)
    throw InputError("broken DICOM: it has too few pixels");
}

void prepare_dcmtk() {
  OFLog::configure(OFLogger::OFF_LOG_LEVEL);
  DcmRLEDecoderRegistration::registerCodecs();
  DJDecoderRegistration::registerCodecs();
  DJLSDecoderRegistration::registerCodecs();
}

}  // namespace

Decoded decode_dicom(std::string_view bytes, const Window& window) {
  static std::once_flag prepared;
  std::call_once(prepared, prepare_dcmtk);
  if (!dcmDataDict.isDictionaryLoaded())
    throw InputError("DCMTK cannot find its dictionary. Set DCMDICTPATH to its file dicom.dic.");
  DcmInputBufferStream stream;
  stream.setBuffer(bytes.data(), std::ssize(bytes));
  stream.setEos();
  DcmFileFormat file;
  file.transferInit();
  const bool is_read = file.read(stream).good();
  file.transferEnd();
  if (!is_read) throw InputError("broken DICOM: it is damaged, or was cut short");

  DcmDataset& tags = *file.getDataset();
  if (!tags.tagExists(DCM_PixelData)) throw InputError("the DICOM file holds no picture");
  if (tag_number(tags, DCM_NumberOfFrames) > 1)
    throw InputError("it has several frames. Save each as a file of its own.");
  const bool is_grey = tag_text(tags, DCM_PhotometricInterpretation).starts_with("MONOCHROME");
  Image image =
      blank_image(tag_count(tags, DCM_Columns), tag_count(tags, DCM_Rows), is_grey ? 1 : 3);
  unpack_pixels(tags, image);
  DicomImage stored(&tags, EXS_LittleEndianExplicit, CIF_IgnoreModalityTransformation, 0, 1);
  const DiPixel* values = stored.getStatus() == EIS_Normal ? stored.getInterData() : nullptr;
  if (values == nullptr || values->getCount() < image.pixels.size() / image.channels ||
      (stored.isMonochrome() != 0) != is_grey ||
      (!is_grey && stored.getOutputData(image.pixels.data(), image.pixels.size(), 8) == 0))
    throw InputError("broken DICOM: its pixels are neither grey nor colour");
  if (is_grey) shade_grey(tags, *values, window, image);
  return {std::move(image), ""};
}

}  // namespace causalgan
