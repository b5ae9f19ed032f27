#include "kassay/Device/CpuDevice.h"
#include "kassay/Support/Channel.h"
#include <atomic>

namespace kassay {

char BadAccessError::ID;
char DriverError::ID;

SharedMemory::SharedMemory() {
  static std::atomic<uint64_t> Made = 0;
  Serial = ++Made;
}

Expected<double> Device::timeToCompletion(Work Call) {
  Clock::time_point Start = Clock::now();
  KASSAY_TRY(Call());
  KASSAY_TRY(synchronize());
  return secondsSince(Start) * 1e3;
}

Expected<Tracer &> Device::tracer() {
  return fail("this device has no activity tracing");
}

Expected<Counters> Device::count(Work Prepare, Work Call, bool Formats) {
  return fail("this device has no hardware counters");
}

Expected<std::unique_ptr<Device>> openDevice(const DeviceInfo &Info,
                                             bool WillCount) {
  if (Info.isCuda())
    return openCudaDevice(Info, WillCount);
  return std::make_unique<CpuDevice>();
}

} // namespace kassay
