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

// Relative error 2^-26.9 on [-0.154, 0.154].
inline const Polynomial kExp2RestF32{
    {0x1p+0, 0x1.62e428p-1, 0x1.ebfbeap-3, 0x1.c703aep-5, 0x1.3b25b2p-7}, {}};

// Relative error 2^-30.4 on [0.0, 0.029438].
inline const Polynomial kLog2SmallExponent{
    {0x1.715476p+1, 0x1.ec70e6p-1, 0x1.27471ep-1, 0x1.ba189cp-2}, {0x1.39cbb8p-25}};

// Relative error 2^-6.1 on [0.0, 0.029438].
inline const Polynomial kLog2SlopeSmallExponent{{0x1.76d866p+0}, {}};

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

// Relative error 2^-33.8 on [-0.0198, 0.0198].
inline const Polynomial kLog2RestF32High{
    {0x1.715476p+0, -0x1.715476p-1, 0x1.ec709cp-2, -0x1.7169f4p-2, 0x1.2798dp-2}, {}};

// Relative error 2^-43.3 on [-0.0158, 0.0158].
inline const Polynomial kExp2RestF32High{
    {0x1p+0, 0x1.62e43p-1, 0x1.ebfbep-3, 0x1.c6b16cp-5, 0x1.3b22dp-7}, {0x0p+0, -0x1.09579ep-29}};

// Relative error 2^-66.7 on [-0.0342, 0.0342].
inline const Polynomial kLog2RestF64{
    {0x1.71547652b82fdp+0, -0x1.71547652b82fdp-1, 0x1.ec709dc3a03fcp-2, -0x1.71547652b8146p-2,
     0x1.2776c50ef99dbp-2, -0x1.ec709dc96f0b2p-3, 0x1.a61762ae1e468p-3, -0x1.715442265bcf9p-3,
     0x1.484ade70a68bfp-3, -0x1.2835eb5d212e6p-3, 0x1.0d530dc829c9ep-3},
    {}};

// Relative error 2^-57.0 on [-0.03126, 0.03126].
inline const Polynomial kExp2RestF64{{0x1p+0, 0x1.62e42fefa39fdp-1, 0x1.ebfbdff82c55ep-3,
                                      0x1.c6b08d6e8c96ap-5, 0x1.3b2ab6fdb106fp-7,
                                      0x1.5d89bd88db5bfp-10, 0x1.43086683e0588p-13},
                                     {}};

// Relative error 2^-77.8 on [-0.0342, 0.0342].
inline const Polynomial kLog2RestF64High{
    {0x1.71547652b82fdp+0, -0x1.71547652b82fdp-1, 0x1.ec709dc3a03fcp-2, -0x1.71547652b82fdp-2,
     0x1.2776c50ef9bfep-2, -0x1.ec709dc39fef6p-3, 0x1.a61762a7ac7e1p-3, -0x1.71547659ae4e5p-3,
     0x1.484b13e75cb68p-3, -0x1.27768edc8d04dp-3, 0x1.0c9a3368a606ep-3, -0x1.edd5295aeb346p-4,
     0x1.c825f1b039d4cp-4},
    {}};

// Relative error 2^-76.2 on [-0.03126, 0.03126].
inline const Polynomial kExp2RestF64High{
    {0x1p+0, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c58fp-3, 0x1.c6b08d704a0c6p-5, 0x1.3b2ab6fba4e6ap-7,
     0x1.5d87fe77ece77p-10, 0x1.430912f99e355p-13, 0x1.ffcde998f5da3p-17, 0x1.62bf8d46031bbp-20},
    {0x0p+0, 0x1.abba7daf6150ep-56, -0x1.5e1dbaaeda4ep-57}};

// Relative error 2^-45.1 on [0.0, 0.029438].
inline const Polynomial kLog2F32High{
    {0x1.715476p+1, 0x1.ec709ep-1, 0x1.2776c2p-1, 0x1.a61a2ep-2, 0x1.479554p-2, 0x1.21b0f4p-2},
    {0x1.4ae094p-25, -0x1.d61882p-28, 0x1.25e82p-26, 0x1.cf400cp-27}};

// Relative error 2^-40.1 on [-0.501, 0.501].
inline const Polynomial kExp2F32High{
    {0x1p+0, 0x1.62e43p-1, 0x1.ebfbep-3, 0x1.c6b08ep-5, 0x1.3b2ab6p-7, 0x1.5d874ap-10,
     0x1.430a9ap-13, 0x1.00d9dp-16, 0x1.61d59p-20},
    {0x0p+0, -0x1.077612p-29, -0x1.c5be34p-33, -0x1.76e27cp-32, -0x1.5b228ep-36, 0x1.32bf22p-35}};

// Relative error 2^-66.8 on [0.0, 0.029438].
inline const Polynomial kLog2F64{
    {0x1.71547652b82fep+1, 0x1.ec709dc3a03fcp-1, 0x1.2776c50ef9fd1p-1, 0x1.a61762a707a9bp-2,
     0x1.484b1448d0a43p-2, 0x1.0c9a597740abap-2, 0x1.c6a29ff2f29f8p-3, 0x1.877354c4ce819p-3,
     0x1.87debde28f5f1p-3},
    {0x1.77b0c1bae1743p-55, 0x1.7d56db241ad16p-55, 0x1.fd7c3e43c63f2p-55}};

// Relative error 2^-20.2 on [0.0, 0.029438].
inline const Polynomial kLog2Slope{{0x1.71548ap+0, 0x1.71249ep+0, 0x1.822a9ap+0}, {}};

// Relative error 2^-57.3 on [-0.521, 0.521].
inline const Polynomial kExp2F64{
    {0x1p+0, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5afp-3, 0x1.c6b08d7049f78p-5, 0x1.3b2ab6fb9e386p-7,
     0x1.5d87fe78dd089p-10, 0x1.430913150861fp-13, 0x1.ffcbfb76891b5p-17, 0x1.62bfb797f1ca8p-20,
     0x1.b526b9ea0e3f1p-24, 0x1.e6378627695cp-28, 0x1.e77c512fcf386p-32},
    {0x0p+0, 0x1.ce4ca45fc2abfp-55}};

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

// Relative error 2^-9.6 on [1.7071, 2.4143].
inline const Polynomial kReciprocal{{0x1.7a412p+0, -0x1.71ca72p-1, 0x1.de79a6p-4}, {}};

// Relative error 2^-14.3 on [0.999, 1.186].
inline const Polynomial kInverseRootF32{{0x1.cc1f42p+0, -0x1.197a8ap+0, 0x1.35617p-2}, {}};

// Relative error 2^-28.4 on [0.999, 1.186].
inline const Polynomial kInverseRootF64{{0x1.4c22e267815fcp+1, -0x1.fc561ff171f05p+1,
                                         0x1.17e0c8099a45bp+2, -0x1.6e9f09f345be6p+1,
                                         0x1.0546de92090d6p+0, -0x1.392b7e2d61beep-3},
                                        {}};

// Relative error 2^-16.3 on [0.999, 1.277].
inline const Polynomial kCubeRootF32{{0x1.409834p+1, -0x1.53f80ap+1, 0x1.76981ap+0, -0x1.3f64b2p-2},
                                     {}};

// Relative error 2^-28.9 on [0.999, 1.266].
inline const Polynomial kCubeRootF64{
    {0x1.d8547cb9178b4p+1, -0x1.f7911a1b7e733p+2, 0x1.5d1d97e53471fp+3, -0x1.2c11715b414d6p+3,
     0x1.3919bc77f5911p+2, -0x1.6cd36e7361b39p+0, 0x1.6d35b9d2acb7fp-3},
    {}};

// Leaves |r| <= 0.01978.
inline const Log2Table kLog2TableF32{
    {0x1p+0,    0x1.fp-1, 0x1.ep-1,  0x1.d4p-1, 0x1.c8p-1, 0x1.b8p-1, 0x1.bp-1,  0x1.a4p-1,
     0x1.98p-1, 0x1.9p-1, 0x1.88p-1, 0x1.7cp-1, 0x1.74p-1, 0x1.6cp-1, 0x1.64p-1, 0x1.5cp-1,
     0x1.54p-1, 0x1.5p-1, 0x1.48p-1, 0x1.4p-1,  0x1.3cp-1, 0x1.34p-1, 0x1.3p-1,  0x1.28p-1,
     0x1.24p-1, 0x1.2p-1, 0x1.1cp-1, 0x1.14p-1, 0x1.1p-1,  0x1.0cp-1, 0x1.08p-1, 0x1.04p-1},
    {0x0p+0,     0x1.ddp-7,  0x1.f58p-6, 0x1.26p-5,  0x1.59p-5,  0x1.ff2p-5, 0x1.d8p-5,  0x1.127p-4,
     0x1.3dcp-4, 0x1.32cp-4, 0x1.2a2p-4, 0x1.61ep-4, 0x1.5fap-4, 0x1.601p-4, 0x1.636p-4, 0x1.69bp-4,
     0x1.732p-4, 0x1.391p-4, 0x1.477p-4, 0x1.596p-4, 0x1.23bp-4, 0x1.3b4p-4, 0x1.088p-4, 0x1.261p-4,
     0x1.edp-5,  0x1.9p-5,   0x1.354p-5, 0x1.87p-5,  0x1.338p-5, 0x1.c54p-6, 0x1.28cp-6, 0x1.23p-7},
    {0x0p+0,          -0x1.acd89ap-19, 0x1.25b3eep-22,  -0x1.c731ap-19,  -0x1.1eb002p-18,
     -0x1.858p-19,    -0x1.3ab7cep-18, 0x1.a5627ap-19,  -0x1.134c4ep-20, 0x1.ed0cbap-19,
     0x1.80abfcp-18,  -0x1.d42728p-21, -0x1.3f543cp-18, 0x1.5d1a1ap-19,  0x1.55e18ap-18,
     0x1.052d6ap-18,  0x1.3eb014p-19,  0x1.5db83ap-20,  0x1.e3263p-18,   0x1.ed0cbap-20,
     0x1.b315b4p-18,  -0x1.f6b4c2p-20, -0x1.6b9026p-19, 0x1.0e9258p-18,  -0x1.5e8178p-18,
     -0x1.a39fbep-19, 0x1.61d876p-19,  -0x1.0902b6p-18, 0x1.20a6dep-21,  -0x1.c4fd14p-19,
     -0x1.a6eb1ep-18, 0x1.a5e8f4p-20},
    0x1.cab1b8p-27};

// Leaves |r| <= 0.03418.
inline const Log2Table kLog2TableF64{
    {0x1p+0, 0x1.ep-1, 0x1.c8p-1, 0x1.bp-1, 0x1.98p-1, 0x1.88p-1, 0x1.7p-1, 0x1.6p-1, 0x1.58p-1,
     0x1.48p-1, 0x1.38p-1, 0x1.3p-1, 0x1.28p-1, 0x1.18p-1, 0x1.1p-1, 0x1.08p-1},
    {0x0p+0, 0x1.f58125b3fp-6, 0x1.58f70a7fe8p-5, 0x1.d7f62a419p-5, 0x1.3dbeecb3bp-4,
     0x1.2a2602affp-4, 0x1.9f7d7f94e4p-4, 0x1.a62b07f344p-4, 0x1.2e050231ep-4, 0x1.47778c98bcp-4,
     0x1.6efe153c8p-4, 0x1.087d28dfb4p-4, 0x1.4c287492c8p-5, 0x1.dce9dcc96p-5, 0x1.338120a6ep-5,
     0x1.28a5914e2p-6},
    {0x0p+0, -0x1.2ce6312ebb81dp-46, 0x1.964190e41bca7p-44, -0x1.cb6f70109b0f1p-47,
     0x1.661e393a16b95p-44, -0x1.66cccab240e9p-45, -0x1.532c412ba94dbp-44, 0x1.7c407050799bfp-44,
     -0x1.50520a377c7ecp-45, 0x1.90d43956fa5d8p-45, -0x1.ce60916e52e91p-44, -0x1.0144751b3314fp-44,
     -0x1.927dfc23d978p-44, 0x1.871a7610e40bdp-45, -0x1.3167ccc538261p-44, 0x1.3c6764fc87b4ap-48},
    0x1.836cca0c8a3e6p-53};

inline const Exp2Table kExp2TableF32{{0x1p+0, 0x1.306fep+0, 0x1.6a09e6p+0, 0x1.ae89fap+0},
                                     {0x0p+0, 0x1.125002p-25, 0x1.26055cp-26, -0x1.f9c304p-27}};

inline const Exp2Table kExp2TableF32High{
    {0x1p+0,        0x1.059b0ep+0, 0x1.0b5586p+0, 0x1.11301ep+0, 0x1.172b84p+0, 0x1.1d4874p+0,
     0x1.2387a6p+0, 0x1.29e9ep+0,  0x1.306fep+0,  0x1.371a74p+0, 0x1.3dea64p+0, 0x1.44e086p+0,
     0x1.4bfdaep+0, 0x1.5342b6p+0, 0x1.5ab07ep+0, 0x1.6247ecp+0, 0x1.6a09e6p+0, 0x1.71f75ep+0,
     0x1.7a1148p+0, 0x1.82589ap+0, 0x1.8ace54p+0, 0x1.93737cp+0, 0x1.9c4918p+0, 0x1.a5503cp+0,
     0x1.ae89fap+0, 0x1.b7f77p+0,  0x1.c199bep+0, 0x1.cb720ep+0, 0x1.d5818ep+0, 0x1.dfc974p+0,
     0x1.ea4afap+0, 0x1.f50766p+0},
    {0x0p+0,          -0x1.947414p-25, 0x1.8d96d4p-25,  -0x1.dda2fcp-25, -0x1.9c0c22p-27,
     -0x1.a2fbb2p-25, 0x1.964904p-25,  -0x1.2b0dbcp-25, 0x1.125002p-25,  -0x1.cde8cep-26,
     0x1.370be4p-25,  0x1.336de2p-30,  -0x1.0a355p-25,  -0x1.c541b4p-26, -0x1.00d8acp-27,
     -0x1.6cb284p-25, 0x1.26055cp-26,  0x1.8b2bb8p-26,  -0x1.05cb44p-25, -0x1.1c2142p-26,
     0x1.67a1cap-28,  -0x1.348e56p-25, 0x1.a3b5e4p-28,  -0x1.0b7ec8p-25, -0x1.f9c304p-27,
     -0x1.e4c886p-26, -0x1.6961b4p-28, -0x1.b5151ep-28, -0x1.a5217cp-28, -0x1.ab7132p-26,
     0x1.61428ep-28,  -0x1.2ad5f8p-27}};

inline const Exp2Table kExp2TableF64{
    {0x1p+0, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0, 0x1.2387a6e756238p+0, 0x1.306fe0a31b715p+0,
     0x1.3dea64c123422p+0, 0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0, 0x1.6a09e667f3bcdp+0,
     0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f09p+0, 0x1.ae89f995ad3adp+0,
     0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0, 0x1.ea4afa2a490dap+0},
    {0x0p+0, 0x1.79aa65d837b6dp-54, -0x1.01b15eaa59348p-55, 0x1.68efde3a8a894p-54,
     0x1.34d754db0abb6p-55, 0x1.59f48a72a4c6dp-55, 0x1.690cebb7aafbp-56, 0x1.063e1e21c5409p-54,
     -0x1.3b3efbf5e2228p-54, -0x1.b32dcb94da51dp-56, 0x1.db72fc1f0eab4p-55, 0x1.1affc2b91ce27p-56,
     0x1.c1a7792cb3387p-55, 0x1.36eae30af0cb3p-56, 0x1.4a385a63d07a7p-56, -0x1.ff7128fd391fp-55}};

}  // namespace sylvite::algorithms::coefficients
