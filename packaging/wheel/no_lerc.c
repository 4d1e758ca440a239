/* Takes the place of libLerc in the wheel. libtiff links it, and conda-forge's build needs a newer
 * libstdc++ than manylinux_2_28 allows. Detectors do not write this compression, which is made for
 * maps, so libtiff is told that it failed. */
enum { LERC_FAILED = 1 };

unsigned lerc_getBlobInfo(void) {
  return LERC_FAILED;
}

unsigned lerc_decode(void) {
  return LERC_FAILED;
}

unsigned lerc_encodeForVersion(void) {
  return LERC_FAILED;
}
