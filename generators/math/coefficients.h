// Written by fit_coefficients.py. Change that script, not this file.
#pragma once

#include "generators/math/polynomial.h"

namespace sylvite::algorithms::coefficients {

// Relative error 2^-25.1 on [-0.292894, 0.414214].
inline const Polynomial kLog2Short{{0x1.715476p+0, -0x1.715472p-1, 0x1.ec736ep-2, -0x1.715b6p-2,
                                    0x1.26dc22p-2, -0x1.e986a6p-3, 0x1.b96ad2p-3, -0x1.a75ad2p-3,
                                    0x1.013ab6p-3},
                                   {}};

// Relative error 2^-23.3 on [-0.5001, 0.5001].
inline const Polynomial kExp2Short{
    {0x1p+0, 0x1.62e42ap-1, 0x1.ebf9bcp-3, 0x1.c6b6aap-5, 0x1.3cea72p-7, 0x1.5bf472p-10}, {}};

// Relative error 2^-37.6 on [0.0, 0.029438].
inline const Polynomial kLog2F32{
    {0x1.713fdp+1, 0x1p+0, 0x1.27778cp-1, 0x1.a58882p-2, 0x1.5d3c74p-2},
    {0x1.4a652cp-11, -0x1.38f63p-5}};

// Relative error 2^-13.1 on [0.0, 0.029438].
inline const Polynomial kLog2SlopeF32{{0x1.7149eap+0, 0x1.7c7d18p+0}, {}};

// Relative error 2^-28.3 on [-0.529, 0.529].
inline const Polynomial kExp2F32{{0x1p+0, 0x1.62e432p-1, 0x1.ebfbdap-3, 0x1.c6ae7cp-5,
                                  0x1.3b2e6cp-7, 0x1.5f7332p-10, 0x1.41945ap-13},
                                 {0x0p+0, -0x1.ff23acp-26}};

// Relative error 2^-30.4 on [0.0, 0.029438].
inline const Polynomial kLog2F32Modest{{0x1.715476p+1, 0x1.ec70e6p-1, 0x1.27471ep-1, 0x1.ba189cp-2},
                                       {0x1.39cbb8p-25}};

// Relative error 2^-6.1 on [0.0, 0.029438].
inline const Polynomial kLog2SlopeModest{{0x1.76d866p+0}, {}};

// Relative error 2^-45.1 on [0.0, 0.029438].
inline const Polynomial kLog2Wide{{0x1.71547652b8251p+1, 0x1.ec709dc53c45fp-1, 0x1.2776c2937239fp-1,
                                   0x1.a61a2e9b1ab61p-2, 0x1.47955e56abfaap-2,
                                   0x1.21b06ef6a5778p-2},
                                  {}};

// Relative error 2^-40.1 on [-0.5001, 0.5001].
inline const Polynomial kExp2Wide{
    {0x1p+0, 0x1.62e42fef88fe8p-1, 0x1.ebfbdff8e64c3p-3, 0x1.c6b08dd01ed88p-5, 0x1.3b2ab5f806f95p-7,
     0x1.5d874bdeb05bcp-10, 0x1.430a970d5145fp-13, 0x1.00d8f3210d642p-16, 0x1.61d6aa071e2bcp-20},
    {}};

// Relative error 2^-66.8 on [0.0, 0.029438].
inline const Polynomial kLog2F64{
    {0x1.71547652b82fep+1, 0x1.ec709dc3a03fcp-1, 0x1.2776c50ef9fd1p-1, 0x1.a61762a707a9bp-2,
     0x1.484b1448d0a43p-2, 0x1.0c9a597740abap-2, 0x1.c6a29ff2f29f8p-3, 0x1.877354c4ce819p-3,
     0x1.87debde28f5f1p-3},
    {0x1.77b0c1bae1743p-55, 0x1.7d56db241ad16p-55, 0x1.fd7c3e43c63f2p-55}};

// Relative error 2^-20.2 on [0.0, 0.029438].
inline const Polynomial kLog2SlopeF64{
    {0x1.71548a7e3e678p+0, 0x1.71245b034852ap+0, 0x1.8231b59cbf00dp+0}, {}};

// Relative error 2^-57.3 on [-0.521, 0.521].
inline const Polynomial kExp2F64{
    {0x1p+0, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5afp-3, 0x1.c6b08d7049f78p-5, 0x1.3b2ab6fb9e386p-7,
     0x1.5d87fe78dd089p-10, 0x1.430913150861fp-13, 0x1.ffcbfb76891b5p-17, 0x1.62bfb797f1ca8p-20,
     0x1.b526b9ea0e3f1p-24, 0x1.e6378627695cp-28, 0x1.e77c512fcf386p-32},
    {0x0p+0, 0x1.ce4ca45fc2abfp-55}};

// Relative error 2^-59.6 on [0.0, 0.029438].
inline const Polynomial kLog2F64Modest{
    {0x1.71547652b82fep+1, 0x1.ec709dc3a047dp-1, 0x1.2776c50ee391dp-1, 0x1.a61762d6a8b37p-2,
     0x1.484afb71b73cdp-2, 0x1.0ca1622e67b36p-2, 0x1.c46db7413027dp-3, 0x1.b5967c52d8689p-3},
    {0x1.5945ea70ab528p-55}};

// Relative error 2^-74.0 on [0.0, 0.029438].
inline const Polynomial kLog2F64High{
    {0x1.71547652b82fep+1, 0x1.ec709dc3a03fdp-1, 0x1.2776c50ef9bf4p-1, 0x1.a61762a7b011ep-2,
     0x1.484b13d5e8a05p-2, 0x1.0c9a8581f34aep-2, 0x1.c68ecaf07bdb4p-3, 0x1.8a0d8c1671b86p-3,
     0x1.58b9e6de0dd36p-3, 0x1.63da1d908b229p-3},
    {0x1.777cb68e97301p-55, 0x1.dbc06edf6c53bp-55, 0x1.71b468a618449p-55, 0x1.8381d0fc899b4p-56}};

// Relative error 2^-64.3 on [-0.501, 0.501].
inline const Polynomial kExp2F64High{
    {0x1p+0, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c58fp-3, 0x1.c6b08d704a0dp-5, 0x1.3b2ab6fba4e23p-7,
     0x1.5d87fe78a253ep-10, 0x1.430912f883734p-13, 0x1.ffcbfc754dae5p-17, 0x1.62c021e43ec23p-20,
     0x1.b524dc55cb469p-24, 0x1.e4d0647f39b2cp-28, 0x1.ea02dc4921551p-32, 0x1.c2db3b7101d0fp-36},
    {0x0p+0, 0x1.9acf6cef48d58p-56, -0x1.f39b5b39a617p-58, -0x1.eb05725c16454p-59}};

// Relative error 2^-109.9 on [0.0, 0.029438].
inline const Polynomial kLog2Final{
    {0x1.71547652b82fep+1, 0x1.ec709dc3a03fdp-1, 0x1.2776c50ef9bfep-1, 0x1.a61762a7aded9p-2,
     0x1.484b13d7c02a9p-2, 0x1.0c9a84994022dp-2, 0x1.c68f568d317cep-3, 0x1.89f3b169493c6p-3,
     0x1.5b9ac9b8ba033p-3, 0x1.3703c18cb9da2p-3, 0x1.196501448eb14p-3, 0x1.00e9df961c0d2p-3,
     0x1.d9546b00df2bap-4, 0x1.abf5fe819dabfp-4, 0x1.f62de9a01bbbp-4},
    {0x1.777d0ffda0d24p-55, 0x1.d27f05548991ep-55, 0x1.e4b29cda0f02cp-55, 0x1.fb220cf15a4f7p-57,
     -0x1.d78f9622b906bp-60, -0x1.bc351e65b3efap-58, -0x1.cbb7a6b4be6bap-57, 0x1.428649fe300aap-60,
     0x1.8b91c12a921e8p-57, -0x1.4ba3423ce9bep-60}};

// Relative error 2^-55.5 on [0.0, 0.029438].
inline const Polynomial kLog2SlopeFinal{
    {0x1.71547652b82fep+0, 0x1.71547652b84f6p+0, 0x1.715476525cdabp+0, 0x1.715476b51febep+0,
     0x1.715442bc905dfp+0, 0x1.71630f7966b2fp+0, 0x1.6f0e7746c8debp+0, 0x1.9feb716c988a6p+0},
    {}};

// Relative error 2^-110.1 on [-0.5001, 0.5001].
inline const Polynomial kExp2Final{
    {0x1p+0,
     0x1.62e42fefa39efp-1,
     0x1.ebfbdff82c58fp-3,
     0x1.c6b08d704a0cp-5,
     0x1.3b2ab6fba4e77p-7,
     0x1.5d87fe78a6731p-10,
     0x1.430912f86c787p-13,
     0x1.ffcbfc588b0c7p-17,
     0x1.62c0223a5c824p-20,
     0x1.b5253d395e7c4p-24,
     0x1.e4cf5158b8ecbp-28,
     0x1.e8cac7351bb1ap-32,
     0x1.c3bd650fc1ebdp-36,
     0x1.816193167143p-40,
     0x1.314964d9621d2p-44,
     0x1.c36e841d91195p-49,
     0x1.38e8805e1d41cp-53,
     0x1.9844b60590d7dp-58,
     0x1.f7e148e29ff8ap-63,
     0x1.252e4d0049d8ap-67},
    {0x0p+0, 0x1.abc9e3b398041p-56, -0x1.5e43a53e44cfep-57, -0x1.d3316275141bdp-59,
     0x1.4e65df04d9349p-62, 0x1.0717f6bac47edp-66, 0x1.bd2c2fd1bbe2ap-67, -0x1.e53b3baa394e4p-71,
     -0x1.41a83ace55f8dp-79, -0x1.24d27ceb00468p-79, 0x1.01d1f49448959p-83,
     -0x1.9cae8bb753f74p-86}};

}  // namespace sylvite::algorithms::coefficients
