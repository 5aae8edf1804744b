//! The constants of the elementary functions.
//!
//! Polynomials start with their constant term. Each is a near-minimax fit, weighted by its effect
//! on the final result, and was refitted after the rounding of each coefficient.

use super::real::Real;

/// A float type's constants.
pub trait Tables: Real {
    /// Up to this magnitude, `exp` gives a normal number.
    const EXP_LIMIT: Self;
    /// Below this, `exp` gives zero.
    const EXP_VANISHES: Self;
    /// Up to this magnitude, three parts of π/2 are enough to reduce an angle.
    const ANGLE_LIMIT: Self;
    /// From here on, `erf` gives 1.
    const ERF_SATURATES: Self;
    /// `(exp(r) - 1 - r) / r²` for `|r| <= ln(2) / 2`.
    const EXP: &[Self];
    /// `(2 atanh(s) - 2s) / s³` in `s²`, for `|s| <= 3 - √8`.
    const LN: &[Self];
    /// `(2 atanh(s) - 2s - 2s³/3) / s⁵`, likewise.
    const LN_TAIL: &[Self];
    /// `(sin(r) - r) / r³` in `r²`, for `|r| <= π/4`.
    const SIN: &[Self];
    /// `(cos(r) - 1) / r²`, likewise.
    const COS: &[Self];
    /// `erf(x) / x - 1` in `x²`, for `|x| <= 1`.
    const ERF: &[Self];
    /// `ln(erfc(x))` in `x - 1`, from 1 to where `erf` saturates.
    const LN_ERFC: &[Self];
    /// What rounding takes from ln(2).
    const LN_2_REST: Self;
    /// What rounding takes from π/2, and what it takes from that.
    const HALF_PI_REST: [Self; 2];
}

impl Tables for f32 {
    const EXP_LIMIT: Self = 86.5;
    const EXP_VANISHES: Self = -104.0;
    const ANGLE_LIMIT: Self = 131072.0;
    const ERF_SATURATES: Self = 4.0;
    const EXP: &[Self] = &[0.5, 0.16666542, 0.041666448, 0.0083666975, 0.0013936578];
    const LN: &[Self] = &[0.66666776, 0.39977577, 0.29871064];
    const LN_TAIL: &[Self] = &[0.40000153, 0.28547093, 0.23419517];
    const SIN: &[Self] = &[-0.16666654, 0.008332096, -0.00019505629];
    const COS: &[Self] = &[-0.5, 0.041666646, -0.001388729, 2.4428404e-05];
    const ERF: &[Self] = &[
        0.12837917,
        -0.3761263,
        0.11283619,
        -0.026855174,
        0.0051908446,
        -0.0008031836,
        7.9241305e-05,
    ];
    const LN_ERFC: &[Self] = &[
        -1.8496056,
        -2.6389654,
        -0.84313035,
        -0.041461684,
        0.009833814,
        -0.0017886298,
        0.0001766256,
    ];
    const LN_2_REST: Self = -1.9046542e-09;
    const HALF_PI_REST: [Self; 2] = [-4.371139e-08, -1.7151245e-15];
}

impl Tables for f64 {
    const EXP_LIMIT: Self = 707.0;
    const EXP_VANISHES: Self = -746.0;
    const ANGLE_LIMIT: Self = 1e9;
    const ERF_SATURATES: Self = 6.0;
    const EXP: &[Self] = &[
        0.5,
        0.16666666666666677,
        0.041666666666666685,
        0.008333333333321426,
        0.001388888888887286,
        0.00019841269886638658,
        2.480158735077093e-05,
        2.755724369282833e-06,
        2.755724997588802e-07,
        2.5109218383550432e-08,
        2.0922464661311496e-09,
    ];
    const LN: &[Self] = &[
        0.6666666666666735,
        0.3999999999941046,
        0.28571428743267796,
        0.22222198485810668,
        0.18183568794929092,
        0.1531393684227092,
        0.1479708894307546,
    ];
    const LN_TAIL: &[Self] = &[
        0.3999999999999998,
        0.28571428571443797,
        0.22222222217804743,
        0.1818181884198465,
        0.15384558565936254,
        0.13336259399832062,
        0.11675878514946299,
        0.11980993124881535,
    ];
    const SIN: &[Self] = &[
        -0.16666666666666624,
        0.008333333333320274,
        -0.00019841269828001898,
        2.7557313041239736e-06,
        -2.5050653284458574e-08,
        1.5890582624907724e-10,
    ];
    const COS: &[Self] = &[
        -0.5,
        0.04166666666666658,
        -0.0013888888888870844,
        2.4801587287382823e-05,
        -2.755731373331849e-07,
        2.087563768858643e-09,
        -1.1355153594645546e-11,
    ];
    const ERF: &[Self] = &[
        0.12837916709551256,
        -0.37612638903183476,
        0.11283791670943444,
        -0.026866170643060284,
        0.005223977605988267,
        -0.0008548325931349044,
        0.00012055293796136333,
        -1.4924718549143219e-05,
        1.644722593592404e-06,
        -1.6207129122294372e-07,
        1.3714790306478237e-08,
        -7.786953463549156e-10,
    ];
    const LN_ERFC: &[Self] = &[
        -1.8496055099332482,
        -2.638967514234791,
        -0.843107256358582,
        -0.04156109804339257,
        0.010033825389098942,
        -0.0019779026525825936,
        0.0002373228066563876,
        2.6277003646093575e-05,
        -2.715743133077019e-05,
        9.606517239677449e-06,
        -2.057255932479456e-06,
        1.4088453248453784e-07,
        9.872750944629944e-08,
        -5.2557951276623445e-08,
        1.507893785631472e-08,
        -2.9022401707814183e-09,
        3.7408063380150484e-10,
        -2.934932815273484e-11,
        1.061198332027846e-12,
    ];
    const LN_2_REST: Self = 2.3190468138462996e-17;
    const HALF_PI_REST: [Self; 2] = [6.123233995736766e-17, -1.4973849048591698e-33];
}
