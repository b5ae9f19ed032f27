// Sorts what a device did into the calls that it belongs to.

#ifndef KASSAY_LIB_DEVICE_TIMELINE_H
#define KASSAY_LIB_DEVICE_TIMELINE_H

#include "kassay/Device/Device.h"
#include <map>

namespace kassay {

/// Times are the device's, in nanoseconds, and may come in any order.
class Timeline {
public:
  void mark(Marker Which, uint64_t Time) { Markers[Time] = Which; }
  void add(ActivityKind Kind, StringRef Name, Owner By, uint64_t Start,
           uint64_t End, uint64_t Bytes);

  /// With no markers, everything counts, as \p Calls calls.
  Recording summarize(unsigned Calls) const;

private:
  struct Span {
    uint64_t Start, End, Bytes;
  };
  std::map<uint64_t, Marker> Markers;
  std::map<std::tuple<ActivityKind, std::string, Owner>, std::vector<Span>>
      Spans;
};

} // namespace kassay

#endif
