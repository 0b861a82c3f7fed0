#include "service/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

namespace thermocount::service {
namespace {

bool write_all(const FileDescriptor& file, std::string_view bytes) {
  while (file.get() >= 0 && !bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return file.get() >= 0;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

MemoryFile::MemoryFile(std::string_view text)
    : file_(memfd_create("thermocount", MFD_CLOEXEC)), path_("/proc/self/fd/" + std::to_string(file_.get())) {
  if (!write_all(file_, text)) throw StorageError(std::strerror(errno));
}

std::optional<std::string> read_file(const Path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_atomically(const Path& path, std::string_view bytes) {
  const std::string draft = path.string() + ".new";
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!write_all(file, bytes) || fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
    const std::string cause = std::strerror(errno);
    unlink(draft.c_str());
    throw StorageError(cause);
  }
  const FileDescriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  fsync(folder.get());
}

bool set_aside(const Path& path) { return rename(path.c_str(), (path.string() + ".damaged").c_str()) == 0; }

}  // namespace thermocount::service
