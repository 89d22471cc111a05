#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

namespace probe_key {

ASCENDC_TPL_ARGS_DECL(Probe,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(factor, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4,
                                            10, 7),
                      ASCENDC_TPL_BOOL_DECL(flip, 0, 1));

// A factor of 4 is declared, but not selected.
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32),
                                     ASCENDC_TPL_UINT_SEL(factor, ASCENDC_TPL_UI_LIST, 2, 7,
                                                          UNDECLARED),
                                     ASCENDC_TPL_BOOL_SEL(flip, 0, 1)));

}  // namespace probe_key
