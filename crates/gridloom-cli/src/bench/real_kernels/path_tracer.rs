//! A path tracer with three materials. Each ray walks a tree of bounding boxes with a private stack.

use gridloom::Result;
use gridloom::prelude::*;

use super::vector::{Vec3, vec3};
use crate::bench::inputs::Scale;
use crate::bench::twins::{Twins, randoms};

const SMALL_SPHERES: usize = 200;
const SAMPLES: u32 = 4;
const BOUNCES: usize = 8;
/// A hit any nearer is the surface that the ray has just left.
const NEAREST_HIT: f32 = 1e-3;

// Integers stand for the enums of the `path_tracer` example, which is measured against this. The third material is glass.
const DIFFUSE: u32 = 0;
const METAL: u32 = 1;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Element)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    material: u32,
    albedo: Vec3,
    /// The roughness of metal, or the refractive index of glass.
    fuzz_or_index: f32,
}

/// A bounding box. A leaf has `right == NONE`, and its sphere in `left`. The root is the last node.
#[derive(Clone, Copy, Element)]
struct Node {
    low: Vec3,
    high: Vec3,
    left: u32,
    right: u32,
}

/// The distance to the first sphere on a ray, and that sphere or [`NONE`].
#[device_fn]
fn first_hit(nodes: &[Node], spheres: &[Sphere], origin: Vec3, direction: Vec3) -> (f32, u32) {
    let inverse = vec3(1.0 / direction.x, 1.0 / direction.y, 1.0 / direction.z);
    let (mut stack, mut top) = ([0u32; 32], 1);
    stack[0] = nodes.len() as u32 - 1;
    let mut best = (f32::INFINITY, NONE);
    while top > 0 {
        top -= 1;
        let node = &nodes[stack[top] as usize];
        let (to_low, to_high) = ((node.low - origin) * inverse, (node.high - origin) * inverse);
        let (near, far) = (to_low.min(to_high), to_low.max(to_high));
        if near.x.max(near.y).max(near.z).max(0.0) > far.x.min(far.y).min(far.z).min(best.0) {
            continue;
        }
        if node.right == NONE {
            let sphere = &spheres[node.left as usize];
            let offset = origin - sphere.centre;
            let along = offset.dot(direction);
            let discriminant = along * along - offset.dot(offset) + sphere.radius * sphere.radius;
            if discriminant < 0.0 {
                continue;
            }
            let distance = if -along - discriminant.sqrt() > NEAREST_HIT {
                -along - discriminant.sqrt()
            } else {
                -along + discriminant.sqrt()
            };
            if distance > NEAREST_HIT && distance < best.0 {
                best = (distance, node.left);
            }
        } else {
            (stack[top], stack[top + 1]) = (node.left, node.right);
            top += 2;
        }
    }
    best
}

#[device_fn]
fn in_unit_ball(rng: &mut Rng) -> Vec3 {
    loop {
        let point = 2.0 * vec3(rng.uniform(), rng.uniform(), rng.uniform()) - vec3(1.0, 1.0, 1.0);
        if point.dot(point) < 1.0 {
            break point;
        }
    }
}

/// Refracts a ray, or reflects it with the probability that Schlick's approximation gives.
#[device_fn]
fn through_glass(direction: Vec3, normal: Vec3, index: f32, rng: &mut Rng) -> Vec3 {
    let (normal, ratio) =
        if direction.dot(normal) < 0.0 { (normal, 1.0 / index) } else { (-normal, index) };
    let cos = -direction.dot(normal);
    let refracted_cos_squared = 1.0 - ratio * ratio * (1.0 - cos * cos);
    let m = 1.0 - cos;
    if refracted_cos_squared < 0.0 || rng.uniform::<f32>() < 0.04 + 0.96 * m * m * m * m * m {
        direction.reflect(normal)
    } else {
        ratio * direction + (ratio * cos - refracted_cos_squared.sqrt()) * normal
    }
}

#[device_fn]
fn shade(nodes: &[Node], spheres: &[Sphere], pixel: [usize; 2], side: usize, samples: u32) -> Vec3 {
    let (row, column) = (pixel[0], pixel[1]);
    let mut rng = Rng::new(1, (row * side + column) as u64);
    let mut sum = Vec3::ZERO;
    for _ in 0..samples {
        let x = (column as f32 + rng.uniform::<f32>()) / side as f32 - 0.5;
        let y = 0.3 - (row as f32 + rng.uniform::<f32>()) / side as f32;
        let (mut origin, mut direction) = (vec3(0.0, 2.5, -12.0), vec3(x, y, 1.0).unit());
        let mut weight = vec3(1.0, 1.0, 1.0);
        for _ in 0..BOUNCES {
            let (distance, hit) = first_hit(nodes, spheres, origin, direction);
            if hit == NONE {
                sum = sum + weight * vec3(0.7, 0.8, 0.9 + 0.1 * direction.y);
                break;
            }
            let sphere = spheres[hit as usize];
            origin = origin + distance * direction;
            let normal = (origin - sphere.centre).unit();
            direction = match sphere.material {
                DIFFUSE => normal + in_unit_ball(&mut rng),
                METAL => direction.reflect(normal) + sphere.fuzz_or_index * in_unit_ball(&mut rng),
                _ => through_glass(direction, normal, sphere.fuzz_or_index, &mut rng),
            }
            .unit();
            weight = weight * sphere.albedo;
        }
    }
    (1.0 / samples as f32) * sum
}

#[kernel]
fn render(nodes: &[Node], spheres: &[Sphere], samples: u32, image: &mut View<Vec3, 2>) {
    let (row, column) = (global_id(0), global_id(1));
    image[[row, column]] = shade(nodes, spheres, [row, column], image.dim(0), samples);
}

/// Small spheres scattered over a large one, which is the ground.
fn scene() -> Vec<Sphere> {
    let ground = Sphere {
        centre: vec3(0.0, -100.0, 0.0),
        radius: 100.0,
        material: DIFFUSE,
        albedo: vec3(0.5, 0.5, 0.5),
        fuzz_or_index: 0.0,
    };
    let numbers = randoms(5 * SMALL_SPHERES, 1);
    let small = numbers.as_chunks().0.iter().zip((0..3).cycle());
    let small = small.map(|(&[x, z, red, green, blue], material)| Sphere {
        centre: vec3(16.0 * x - 8.0, 0.3, 16.0 * z - 8.0),
        radius: 0.35,
        material,
        albedo: vec3(red, green, blue),
        fuzz_or_index: if material == METAL { 0.1 } else { 1.5 },
    });
    std::iter::once(ground).chain(small).collect()
}

/// Adds a tree over the spheres `ids`, halving them along x and z in turn, and gives its root.
fn add_tree(nodes: &mut Vec<Node>, spheres: &[Sphere], ids: &mut [u32], along_x: bool) -> u32 {
    let node = if let [id] = *ids {
        let Sphere { centre, radius, .. } = spheres[id as usize];
        let reach = vec3(radius, radius, radius);
        Node { low: centre - reach, high: centre + reach, left: id, right: NONE }
    } else {
        let key = |id: &u32| {
            let centre = spheres[*id as usize].centre;
            if along_x { centre.x } else { centre.z }
        };
        ids.sort_by(|a, b| key(a).total_cmp(&key(b)));
        let halves: [_; 2] = ids.split_at_mut(ids.len() / 2).into();
        let [left, right] = halves.map(|half| add_tree(nodes, spheres, half, !along_x));
        let (a, b) = (nodes[left as usize], nodes[right as usize]);
        Node { low: a.low.min(b.low), high: a.high.max(b.high), left, right }
    };
    nodes.push(node);
    nodes.len() as u32 - 1
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<Vec3>> {
    let side = scale.choose(12, 96, 1024);
    let (spheres, mut nodes) = (scene(), Vec::new());
    add_tree(&mut nodes, &spheres, &mut Vec::from_iter(0..spheres.len() as u32), true);
    let inputs = (Array::from_slice(device, &nodes)?, Array::from_slice(device, &spheres)?);
    let twins = Twins::new(
        size_of_val(&*nodes) + size_of_val(&*spheres),
        Array::zeros(device, [side, side])?,
        move |image| render(&inputs.0, &inputs.1, SAMPLES, image).launch([side, side]),
        move |image| {
            let colour = |at| shade(&nodes, &spheres, [at / side, at % side], side, SAMPLES);
            *image = (0..side * side).map(colour).collect();
        },
    );
    // A difference in the last bit can send a ray to another sphere.
    Ok(twins.roughly_if_inexact(|&a, &b| (a - b).dot(a - b) < 1e-4, side * side / 10))
}
