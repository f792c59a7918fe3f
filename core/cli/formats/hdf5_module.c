#include "formats/hdf5_module.h"

const hdf5_module sonopod_hdf5_module = {open_record, record_refusal, write_hdf5,
                                         check_replaceable};
