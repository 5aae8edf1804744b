//! One comparison: its inputs, as both sides see them, and gridloom's result.

use std::fmt::Debug;

use gridloom::prelude::{Array, Device, Expr};
use gridloom::{Result, Slice};
use serde_json::{Map, Value as Json, json};

use super::values::{Value, Values};

/// Makes the inputs of one comparison, and tells Python about them.
pub struct Case<'a> {
    pub device: &'a Device,
    pub rng: fastrand::Rng,
    pub(super) values: Values,
    pub(super) arrays: Vec<Json>,
    pub(super) variables: Map<String, Json>,
    pub(super) bytes: Vec<u8>,
    /// The length of the longest input.
    pub(super) longest: usize,
}

impl<'a> Case<'a> {
    pub(super) fn new(device: &'a Device, seed: u64, values: Values) -> Self {
        let (rng, variables) = (fastrand::Rng::with_seed(seed), Map::new());
        Self { device, rng, values, arrays: Vec::new(), variables, bytes: Vec::new(), longest: 0 }
    }

    /// An array of the check's values, which Python knows as `name`.
    pub fn input<T: Value>(&mut self, name: &str, shape: &[usize]) -> Expr<T> {
        self.input_of(name, shape, self.values)
    }

    /// An array of other values than the check's, such as indices.
    pub fn input_of<T: Value>(&mut self, name: &str, shape: &[usize], values: Values) -> Expr<T> {
        let len: usize = shape.iter().product();
        // Where special values are rare, reductions have finite results too.
        let rarity = if len < 100 || shape.len() == 1 && self.rng.u8(..4) > 0 { 8 } else { len };
        let data: Vec<T> = (0..len).map(|_| T::draw(&mut self.rng, values, rarity)).collect();
        self.given(name, shape, &data)
    }

    /// An array of just these elements: dense, or a transposed, reversed or strided view.
    pub fn given<T: Value>(&mut self, name: &str, shape: &[usize], data: &[T]) -> Expr<T> {
        let layout = if shape.is_empty() { "dense" } else { self.rng.choice(LAYOUTS).unwrap() };
        self.arrays.push(json!({ "name": name, "dtype": T::DTYPE, "shape": shape, "as": layout }));
        data.iter().for_each(|value| value.append_to(&mut self.bytes));
        self.longest = self.longest.max(data.len());
        lay_out(self.device, shape, data, layout).expect("an input fits on the device")
    }

    /// Gives Python a number, or lists and tuples of numbers, and hands it back.
    pub fn set<V: Debug>(&mut self, name: &str, value: V) -> V {
        self.variables.insert(name.to_owned(), format!("{value:?}").into());
        value
    }
}

const LAYOUTS: [&str; 5] = ["dense", "dense", "transposed", "reversed", "strided"];

fn lay_out<T: Value>(device: &Device, shape: &[usize], data: &[T], how: &str) -> Result<Expr<T>> {
    let stored = |shape: &[usize], order: Vec<usize>| {
        let data: Vec<T> = order.into_iter().map(|position| data[position]).collect();
        Array::from_shape(device, shape, &data).map(Expr::from)
    };
    let (len, rank) = (data.len(), shape.len());
    Ok(match how {
        "transposed" => {
            let turned: Vec<usize> = shape.iter().rev().copied().collect();
            stored(&turned, column_major_order(shape))?.t()
        }
        "reversed" => {
            stored(shape, (0..len).rev().collect())?.slice(vec![Slice::from(..).step_by(-1); rank])
        }
        "strided" => {
            let order = (0..len).flat_map(|position| [len - 1 - position, position]).collect();
            let mut part = vec![Slice::from(..); rank];
            part.push(Slice::from(1));
            stored(&[shape, &[2]].concat(), order)?.slice(part)
        }
        _ => stored(shape, (0..len).collect())?,
    })
}

/// The row-major positions of the elements, taken with the first axis fastest.
fn column_major_order(shape: &[usize]) -> Vec<usize> {
    shape.iter().fold(vec![0], |order, &extent| {
        (0..extent).flat_map(|i| order.iter().map(move |outer| outer * extent + i)).collect()
    })
}

/// A result without its type, so that the harness is compiled once.
pub(super) trait Outcome {
    /// Computes it, appends its bytes and describes them.
    fn send(&self, bytes: &mut Vec<u8>) -> Result<Json>;
}

impl<T: Value> Outcome for Expr<T> {
    fn send(&self, bytes: &mut Vec<u8>) -> Result<Json> {
        self.to_vec()?.into_iter().for_each(|value| value.append_to(bytes));
        Ok(json!({ "dtype": T::DTYPE, "shape": self.shape()? }))
    }
}
