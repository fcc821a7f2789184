#include "kernel_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "engine.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::device {
namespace {

const char* cause_of(int error) {
  switch (error) {
    case ENOENT:
      return "there is no such device; 'ibscope devices' lists them";
    case EACCES:
      return "permission denied; members of the group ibscope may capture";
    case ENOTTY:
      return "this is not an ibscope device";
    case EBUSY:
      return "another program is capturing with it, or updating it";
    case ENOMEM:
      return "there is not enough free memory for the buffer";
    case ENODEV:
      return "the device is gone, or does not answer";
    case ECONNRESET:
      return kResetText;
    case ECOMM:
      return "an error on the PCIe bus has interrupted it; the kernel log says which";
    case EHOSTDOWN:
      return "the machine was suspended";
    case ETIMEDOUT:
      return "the device's interrupt did not arrive, or it does not stop";
    case EPROTO:
      return "the device is faulty; the kernel log says how";
    case EPROTONOSUPPORT:
      return "the driver does not know this BusEngine's major version; the kernel log says more";
    case ENOMEDIUM:
      return "no BusEngine is loaded; 'ibscope update status' says why";
    case EAGAIN:
    case ETIME:
      return "the card's controller does not answer";
    case EPERM:
      return "only root may update or restart a card";
    case EIO:
      return kBusErrorText;
    default:
      return std::strerror(error);
  }
}

}  // namespace

KernelFile::KernelFile(const std::string& path) : path_(path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) fail(errno);
  if (!S_ISCHR(file.st_mode)) fail(ENOTTY);
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file_) fail(errno);
}

void KernelFile::fail(int error) const {
  throw IoError(fmt::format("{}: {}", printable(path_), cause_of(error)));
}

int KernelFile::retry(unsigned long request, void* argument) const {
  while (ioctl(file_.get(), request, argument) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

ibscope_ioc_info KernelFile::info() const {
  ibscope_ioc_info info{};
  // Other drivers refuse an unknown call with either code.
  if (const int error = try_call(IBSCOPE_IOC_INFO, info)) fail(error == EINVAL ? ENOTTY : error);
  return info;
}

}  // namespace ibscope::device
