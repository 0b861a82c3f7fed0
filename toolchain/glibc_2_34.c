// Debian 12 has glibc 2.36 and cameras have 2.34. The linker's --wrap sends here the calls that GCC's static
// libraries, or ours, would otherwise bind to a newer symbol.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

// Called by std::random_device.
uint32_t __wrap_arc4random(void) {
  uint32_t value = 0;
  if (getentropy(&value, sizeof value) != 0) abort();
  return value;
}

// Lengths here are pixels and metres, far from where squaring overflows.
double __wrap_hypot(double x, double y) { return sqrt(x * x + y * y); }
float __wrap_hypotf(float x, float y) { return (float)__wrap_hypot(x, y); }

struct search {
  uintptr_t address;
  void* unwind_table;
};

static int search_object(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  struct search* search = data;
  int holds_address = 0;
  search->unwind_table = NULL;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &object->dlpi_phdr[i];
    const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) holds_address = 1;
    if (segment->p_type == DLFO_EH_SEGMENT_TYPE) search->unwind_table = (void*)start;
  }
  return holds_address;
}

// Called by libgcc when an exception unwinds; it reads only the unwind table's address.
int __wrap__dl_find_object(void* address, struct dl_find_object* result) {
  struct search search = {(uintptr_t)address, NULL};
  if (!dl_iterate_phdr(search_object, &search)) return -1;
  *result = (struct dl_find_object){.dlfo_eh_frame = search.unwind_table};
  return 0;
}
