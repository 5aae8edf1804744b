//! The SHA-256 digests of many messages, each short enough for one block. Names follow FIPS 180-4.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

/// The bytes of a message.
const MESSAGE: usize = 48;

const INITIAL: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

const K: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

/// The digest of a message of at most 55 bytes.
#[device_fn]
fn digest(message: &[u8]) -> [u32; 8] {
    let (mut w, len) = ([0u32; 64], message.len());
    for i in 0..len {
        w[i / 4] |= u32::from(message[i]) << (24 - 8 * (i % 4));
    }
    w[len / 4] |= 0x80u32 << (24 - 8 * (len % 4));
    w[15] = 8 * len as u32;
    for t in 16..64 {
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
    }
    let mut state = INITIAL;
    for t in 0..64 {
        let [a, b, c, d, e, f, g, h] = state;
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let (choice, majority) = ((e & f) ^ (!e & g), (a & b) ^ (a & c) ^ (b & c));
        let t1 = h.wrapping_add(s1).wrapping_add(choice).wrapping_add(K[t]).wrapping_add(w[t]);
        let t2 = s0.wrapping_add(majority);
        state = [t1.wrapping_add(t2), a, b, c, d.wrapping_add(t1), e, f, g];
    }
    for i in 0..8 {
        state[i] = state[i].wrapping_add(INITIAL[i]);
    }
    state
}

#[kernel]
fn sha256(messages: &[u8], digests: &mut [[u32; 8]]) {
    let start = global_id(0) * MESSAGE;
    digests[global_id(0)] = digest(&messages[start..start + MESSAGE]);
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<[u32; 8]>> {
    let count = scale.choose(40, 1 << 15, 1 << 22);
    let mut messages = vec![0; count * MESSAGE];
    fastrand::Rng::with_seed(10).fill(&mut messages);
    let input = Array::from_slice(device, &messages)?;
    Ok(Twins::new(
        messages.len(),
        Array::zeros(device, [count])?,
        move |digests| sha256(&input, digests).launch(count),
        move |digests| *digests = messages.chunks_exact(MESSAGE).map(digest).collect(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_of_abc_is_the_published_one() {
        let hex = digest(b"abc").map(|word| format!("{word:08x}")).concat();
        assert_eq!(hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    }
}
