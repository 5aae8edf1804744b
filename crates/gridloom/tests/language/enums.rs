//! Enums, `Option` and patterns, compared with their originals on the host.

// These forms are what is under test.
#![allow(
    clippy::unneeded_wildcard_pattern,
    clippy::unnecessary_unwrap,
    clippy::map_flatten,
    clippy::unnecessary_lazy_evaluations
)]

use std::cmp::Ordering;

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{Log, agrees_with_host, assert_error, output};

agrees_with_host! {
    variants_are_built_and_matched: variants;
    a_variant_is_what_its_path_means: imported_variants;
    casts_give_discriminants: discriminants;
    conditions_with_let_stop_at_the_first_failure: let_chains;
    early_exits_keep_earlier_effects: early_exits;
    an_array_of_nones_takes_a_varying_index: array_of_nones;
    the_largest_discriminants_keep_their_order: large_discriminants;
    an_option_gains_its_payload_within_a_loop: options_in_loops;
    a_payload_outlives_the_iteration_that_set_it: lasting_payloads;
    arrays_of_options_take_varying_indices: option_arrays;
    options_have_their_methods: option_methods;
    options_change_in_place: option_updates;
    slice_patterns_test_the_length: slice_patterns;
    or_patterns_bind_from_the_first_match: or_patterns;
    derived_traits_reach_devices: derived;
}

#[device_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Element)]
enum Token {
    Number(u32),
    #[default]
    Space,
    Span {
        from: u32,
        to: u32,
    },
    Bytes([u8; 3], bool),
}

#[device_fn]
impl Token {
    const ONE: Self = Self::Number(1);

    fn new(a: u32, b: u32) -> Self {
        match a % 4 {
            0 => Self::Space,
            1 => Self::Number(b),
            2 => Self::Span { to: a + b, from: a },
            _ => Self::Bytes([a as u8, b as u8, 7], a > b),
        }
    }

    fn weight(&self) -> u32 {
        match self {
            Self::Space => 0,
            &Self::ONE => 100,
            Self::Number(n) => n + 1,
            Self::Span { from: 2, .. } => 50,
            Self::Span { from, to } => 3 * to - from,
            Self::Bytes(bytes, true) => u32::from(bytes[usize::from(bytes[0] % 3)]),
            Self::Bytes([.., last], _) => u32::from(*last),
        }
    }

    fn grow(&mut self, by: u32) {
        match self {
            Self::Number(n) | Self::Span { to: n, .. } => *n += by,
            Self::Bytes(bytes, _) => bytes[by as usize % 3] += 1,
            Self::Space => *self = Self::ONE,
        }
    }
}

#[device_fn]
fn variants(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut kept = Token::Space;
    for &value in x {
        log.put(kept.weight());
        kept.grow(value);
        log.put(kept.weight());
        if let Token::Span { ref mut from, .. } = kept {
            *from /= 2;
        } else {
            kept = Token::new(value, n);
        }
        log.put(matches!(kept, Token::Number(1..=3) | Token::Space).into());
    }
}

#[derive(Clone, Copy, Element)]
enum Either<A, B> {
    Left(A),
    Right(B),
    Neither,
}

#[device_fn]
fn imported_variants(x: &[u32], n: u32, log: &mut Log<'_>) {
    use Either::{Left as Right, Neither, Right as Left};
    let side = match x.len() % 3 {
        0 => Left(n),
        1 => Right(n as u8),
        _ => Neither,
    };
    log.put(match side {
        Either::Left(byte) => u32::from(byte) + 100,
        Either::Right(word) => word + 200,
        Either::Neither => 300,
    });
    log.put(match &(n, Some(side)) {
        (_, Some(Left(word))) => *word,
        (_, Some(Neither)) => 1,
        _ => 2,
    });
}

#[derive(Clone, Copy, Element)]
#[repr(i16)]
enum Level {
    Low = -3,
    Middle,
    High = 1000,
}

#[derive(Clone, Copy, Element)]
enum Side {
    Front,
    Back,
}

#[device_fn]
fn discriminants(x: &[u32], n: u32, log: &mut Log<'_>) {
    let level = [Level::Low, Level::Middle, Level::High][n as usize % 3];
    let side = if x.is_empty() { Side::Front } else { Side::Back };
    log.put(level as u32);
    log.put(u32::from(level as u8) + side as u32);
    log.put(n.cmp(&5) as u32);
}

#[device_fn]
fn noted(log: &mut Log<'_>, value: Option<&u32>) -> Option<u32> {
    log.put_some(value.copied());
    value.copied()
}

#[device_fn]
fn let_chains(x: &[u32], n: u32, log: &mut Log<'_>) {
    if let Some(a) = noted(log, x.get(n as usize))
        && a > 1
        && let Some(b @ 1..) = noted(log, x.get(a as usize))
    {
        log.put(a / b);
    } else if n > 3
        && let [first, ..] = x
    {
        log.put(*first);
    } else {
        log.put(99);
    }
    let mut at = n as usize;
    while let Some(&step) = x.get(at)
        && step > 0
    {
        log.put(step);
        at += step as usize;
    }
    let guarded = match x.first() {
        Some(&a) if let Some(b) = noted(log, x.get(a as usize)) => b,
        Some(_) if n > 6 => 1,
        _ => 2,
    };
    log.put(guarded);
}

#[device_fn]
fn follow(x: &[u32], n: u32, log: &mut Log<'_>) -> Option<u32> {
    let first = noted(log, x.get(n as usize))?;
    let Some(second) = noted(log, x.get(first as usize)) else { return Some(77) };
    first.checked_sub(second)?.checked_sub(1)
}

#[device_fn]
fn narrowed(n: u32) -> Result<u8, std::num::TryFromIntError> {
    Ok(u8::try_from(n * 30)? / 2)
}

#[device_fn]
fn early_exits(x: &[u32], n: u32, log: &mut Log<'_>) {
    let found = follow(x, n, log);
    log.put_some(found);
    log.put(match narrowed(n) {
        Ok(byte) => byte.into(),
        Err(_) => 1000,
    });
    for &value in x {
        let Some(rest) = value.checked_sub(n) else { continue };
        let Some(_) = 8u32.checked_sub(value) else { break };
        log.put(rest);
    }
}

#[device_fn]
fn options_in_loops(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (mut previous, mut older) = (None, None);
    let mut least: Option<&u32> = None;
    for value in x {
        for _ in 0..n % 3 {
            if let Some(Some((a, b))) = older {
                log.put(a + b);
            }
            older = Some(previous);
        }
        previous = Some((*value, n));
        if least.is_none_or(|least| value < least) {
            least = Some(value);
        }
    }
    log.put_some(least.copied());
}

#[device_fn]
fn lasting_payloads(x: &[u32], n: u32, log: &mut Log<'_>) {
    for round in 0..3 {
        let (mut nested, mut place) = (None, None);
        for value in x {
            if *value == n + round {
                nested = Some(Some((round, Some(*value))));
                place = Some(Some(value));
            } else if *value == n + 4 {
                place = Some(Some(&n));
            }
        }
        log.put_some(nested.flatten().and_then(|(round, value)| Some(round + 10 * value?)));
        log.put_some(place.flatten().copied());
    }
}

#[device_fn]
fn option_arrays(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut seen = [None; 10];
    let mut places = [None; 3];
    for (position, value) in x.iter().enumerate() {
        log.put_some(seen[*value as usize]);
        seen[*value as usize] = Some(position as u32);
        places[position % 3] = Some(value);
    }
    log.put_some(places[n as usize % 3].copied());
    log.put_all(seen.into_iter().flatten());
}

#[device_fn]
fn option_methods(x: &[u32], n: u32, log: &mut Log<'_>) {
    let (a, b) = (x.get(n as usize).copied(), x.last().cloned());
    let mut calls = 0;
    let mut count = |value: u32| {
        calls += 1;
        value + calls
    };
    let all = [
        a.map(&mut count),
        a.and(b),
        a.or(b),
        a.xor(b),
        a.and_then(|a| a.checked_sub(3)),
        a.or_else(|| Some(count(1))),
        a.filter(|&a| count(a) > 6),
        a.zip(b).map(|(a, b)| a * b),
        a.map(|a| b.filter(|&b| b < a)).flatten(),
        a.ok_or(n).ok(),
        (n > 4).then(|| count(n)),
        (n > 4).then_some(n),
        std::cmp::max(a, b).map(Some).unwrap_or_default(),
    ];
    all.into_iter().for_each(|option| log.put_some(option));
    log.put(a.unwrap_or(n) + a.unwrap_or_else(|| count(2)) + a.unwrap_or_default());
    log.put(a.map_or(n, |a| a + 1) + a.map_or_else(|| count(3), |a| a * 2));
    log.put(*x.get(n as usize).unwrap_or(&42));
    log.put(u32::from(a.is_some()) + 2 * u32::from(a.is_some_and(|a| a > 3)));
    log.put(u32::from(a == b) + 2 * u32::from(a < b) + 4 * u32::from(a != Some(1)));
    if a.is_some() {
        log.put(a.unwrap() + b.expect("it is not empty"));
    }
    log.put(calls);
}

#[device_fn]
fn option_updates(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut slot = None;
    for &value in x {
        match (value + n) % 6 {
            0 => log.put_some(slot.take()),
            1 => log.put_some(slot.replace(value)),
            2 => *slot.get_or_insert(value) += 1,
            3 => *slot.get_or_insert_with(|| 50) *= 2,
            4 => *slot.insert(value) += n,
            _ => slot.as_mut().into_iter().for_each(|held| *held += 7),
        }
        log.put_some(slot.as_ref().copied());
    }
}

#[device_fn]
fn slice_patterns(x: &[u32], n: u32, log: &mut Log<'_>) {
    log.put(match x {
        [] => 0,
        [only] => *only,
        [1, second] | [second, 1] => 10 + second,
        [first, .., last] if first == last => 20,
        [_, middle @ .., 5 | 9] => middle.iter().sum(),
        [.., a, b] => a * b,
    });
    let [a, rest @ .., z] = [n, 2 * n, 3 * n, 4 * n];
    let (_, .., last) = (a, rest, z);
    log.put(rest[n as usize % 2] + last);
    let &[p, q] = &x[..x.len().min(2)] else { return };
    log.put(p * 10 + q);
    if let [_, _, ref tail @ ..] = x[1..] {
        log.put(tail.len() as u32);
    }
}

#[device_fn]
fn or_patterns(x: &[u32], n: u32, log: &mut Log<'_>) {
    let pair = (x.len() as u32, n);
    log.put(match pair {
        (0, other) | (other, 0) => other,
        (big, _) | (_, big) if big > 8 => 100 + big,
        (a @ (1 | 2), b) | (b, a @ 3) => 10 * a + b,
        _ => 1000,
    });
    let (Ok(value) | Err(value)) = x.first().copied().ok_or(n);
    log.put(value);
}

#[device_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Element)]
struct Entry<T> {
    key: (u8, T),
    token: Token,
    marks: [Option<bool>; 2],
}

#[device_fn]
fn derived(x: &[u32], n: u32, log: &mut Log<'_>) {
    let entry = |value: u32| Entry {
        key: ((value / 8) as u8, if value == 9 { f32::NAN } else { 1.0 }),
        token: Token::new(value, value / 4),
        ..Default::default()
    };
    let b = entry(n);
    for a in x.iter().map(|&value| entry(value)) {
        let tests = [a == b, a != b, a < b, a <= b, a > b, a >= b, a.token == Token::default()];
        log.put_all(tests.into_iter().map(u32::from));
    }
    log.put((Entry::<u32>::default().marks == [None; 2]).into());
}

const TOKENS: [Token; 4] =
    [Token::Space, Token::Number(6), Token::Span { from: 3, to: 9 }, Token::Bytes([1, 2, 3], true)];

#[test]
fn enums_are_elements_and_parameters() {
    #[kernel]
    fn grow(
        tokens: &mut [Token],
        by: Option<u32>,
        last: Token,
        entries: &mut [Option<Entry<u64>>],
    ) {
        let i = global_id(0);
        let tile = local::<[Token; 4]>();
        tile[i] = if i == 3 { last } else { tokens[i] };
        barrier();
        tokens[i] = tile[3 - i];
        tokens[i].grow(by.unwrap_or(0));
        let entry = Entry { key: (1, 2), token: TOKENS[i], marks: [None, Some(i == 1)] };
        entries[i] = (i != 2).then_some(entry);
    }
    each_device(|device| {
        let (mut tokens, mut entries) =
            (Array::from_slice(device, &TOKENS)?, Array::zeros(device, [4])?);
        assert_eq!(entries.to_vec()?, [None; 4]);
        grow(&mut tokens, Some(2), TOKENS[3], &mut entries).launch(Grid::new(4).group(4))?;
        let mut expected = TOKENS;
        expected.reverse();
        expected.iter_mut().for_each(|token| token.grow(2));
        assert_eq!(tokens.to_vec()?, expected);
        let entry =
            |i: usize| Some(Entry { key: (1, 2), token: TOKENS[i], marks: [None, Some(i == 1)] });
        assert_eq!(entries.to_vec()?, [entry(0), entry(1), None, entry(3)]);
        assert_eq!(entries.to_device(&Device::cpu())?.to_vec()?[1], entry(1));
        Ok(())
    });
}

#[test]
fn enums_fuse_into_expressions() {
    #[device_fn]
    fn token(a: u32, b: u32) -> Option<Token> {
        (a != 5).then(|| Token::new(a, b))
    }
    #[device_fn]
    fn weigh(token: Option<Token>, otherwise: Token) -> u32 {
        token.unwrap_or(otherwise).weight()
    }
    each_device(|device| {
        let tokens = token::map(Expr::arange(device, 9), 2);
        let expected: Vec<_> = (0..9).map(|a| token(a, 2)).collect();
        assert_eq!(tokens.to_vec()?, expected);
        let weights = weigh::map(tokens.eval()?.slice(s![2..]), Token::ONE).to_vec()?;
        assert_eq!(weights, Vec::from_iter(expected[2..].iter().map(|&it| weigh(it, Token::ONE))));
        Ok(())
    });
}

#[test]
fn any_bytes_read_as_the_same_valid_enum_on_the_host_and_a_device() {
    #[device_fn]
    fn weigh(token: Token) -> u32 {
        match token {
            Token::Bytes(_, flag) => flag.into(),
            _ => 2,
        }
    }
    each_device(|device| {
        let mut tokens = Array::<Token>::zeros(device, [2])?;
        let size = tokens.to_bytes()?.len() / 2;
        assert_eq!(size, 16, "a tag, two shared words, three bytes and a flag");
        tokens.copy_from_bytes(&[vec![0xff; size - 1], vec![1], vec![0; size]].concat())?;
        assert_eq!(tokens.to_vec()?, [Token::Bytes([0xff; 3], true), Token::Number(0)]);
        assert_eq!(weigh::map(&tokens).to_vec()?, [1, 2]);

        let mut orders = Array::<Option<Ordering>>::zeros(device, [1])?;
        orders.copy_from_bytes(&[7, 7])?;
        assert_eq!(orders.item()?, Some(Ordering::Greater));
        Ok(())
    });
}

#[test]
fn a_failed_unwrap_faults_and_touches_nothing() {
    #[kernel]
    fn unwraps(out: &mut [u32]) {
        *out.get_mut(global_id(0) << 40).unwrap() = 1;
    }
    #[kernel]
    fn expects(out: &mut [u32]) {
        let Some(place) = out.get_mut(global_id(0) << 40) else { panic!("no such place") };
        *place = place.checked_sub(1).expect("the count is positive");
    }
    each_device(|device| {
        assert_error(
            output(device, 1, 2, unwraps),
            ErrorKind::Fault,
            &["item 1", "`None`", "enums.rs"],
        );
        assert_error(output(device, 1, 1, expects), ErrorKind::Fault, &["the count is positive"]);
        assert_error(output(device, 0, 2, expects), ErrorKind::Fault, &["no such place"]);
        Ok(())
    });
}

#[device_fn]
fn array_of_nones(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut slots = [0u32.checked_sub(1); 4];
    for &value in x {
        slots[value as usize % 4] = Some(value);
    }
    log.put(slots[n as usize % 4].unwrap_or(99));
}

#[device_fn]
#[derive(Clone, Copy, PartialEq, PartialOrd, Element)]
#[repr(u64)]
enum Volume {
    Low = 1,
    Highest = u64::MAX,
}

#[device_fn]
fn large_discriminants(_: &[u32], n: u32, log: &mut Log<'_>) {
    let level = if n.is_multiple_of(2) { Volume::Low } else { Volume::Highest };
    log.put((level < Volume::Highest).into());
    log.put((level as u64 >> 40) as u32);
}
