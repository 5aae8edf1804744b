//! Points, directions and colours.

use std::ops::{Add, Mul, Sub};

use gridloom::prelude::*;

#[device_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
#[repr(C)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[device_fn]
pub fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3 { x, y, z }
}

#[device_fn]
impl Vec3 {
    pub fn zip_with(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        vec3(f(self.x, other.x), f(self.y, other.y), f(self.z, other.z))
    }

    pub fn reduce(self, f: impl Fn(f32, f32) -> f32) -> f32 {
        f(f(self.x, self.y), self.z)
    }

    pub fn dot(self, other: Self) -> f32 {
        (self * other).reduce(|a, b| a + b)
    }

    pub fn unit(self) -> Self {
        (1.0 / self.dot(self).sqrt()) * self
    }

    pub fn reflect(self, normal: Self) -> Self {
        self - (2.0 * self.dot(normal)) * normal
    }
}

macro_rules! component_wise {
    ($($Operator:ident::$method:ident $op:tt),*) => {$(
        #[device_fn]
        impl $Operator for Vec3 {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.zip_with(other, |a, b| a $op b)
            }
        }
    )*};
}

component_wise!(Add::add +, Sub::sub -, Mul::mul *);

#[device_fn]
impl Mul<Vec3> for f32 {
    type Output = Vec3;

    fn mul(self, vector: Vec3) -> Vec3 {
        vec3(self, self, self) * vector
    }
}
