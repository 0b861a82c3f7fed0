#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace thermocount::service {

using Path = std::filesystem::path;

/// Storage is full, read-only or broken. The message is the bare cause.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What was read back is not what was written.
class DamagedData : public StorageError {
 public:
  using StorageError::StorageError;
};

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();
  int get() const { return fd_; }

 private:
  int fd_;
};

/// Text that a library wants as a file, and that must not reach the flash.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text);
  const char* path() const { return path_.c_str(); }

 private:
  FileDescriptor file_;
  std::string path_;
};

/// Unset if the file cannot be opened.
std::optional<std::string> read_file(const Path& path);

/// After a power cut the file holds either the old or the new bytes. Only its owner can read it.
/// Throws StorageError.
void write_atomically(const Path& path, std::string_view bytes);

/// Renames a file to <name>.damaged, where someone can still rescue it. False if that failed.
bool set_aside(const Path& path);

}  // namespace thermocount::service
