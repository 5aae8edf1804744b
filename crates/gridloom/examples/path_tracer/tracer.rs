//! The kernel. Each ray walks a tree of bounding boxes, and bounces until it reaches the sky.

use gridloom::prelude::*;

use super::vector::{Vec3, vec3};

const BOUNCES: usize = 8;
/// A hit any nearer is the surface that the ray has just left.
const NEAREST_HIT: f32 = 1e-3;

#[derive(Clone, Copy, Element)]
pub enum Material {
    Diffuse,
    Metal { fuzz: f32 },
    Glass { index: f32 },
}

#[derive(Clone, Copy, Element)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
    pub albedo: Vec3,
    pub material: Material,
}

#[derive(Clone, Copy, Element)]
pub enum Contents {
    Sphere(u32),
    Nodes(u32, u32),
}

/// A bounding box.
#[derive(Clone, Copy, Element)]
pub struct Node {
    pub low: Vec3,
    pub high: Vec3,
    pub contents: Contents,
}

#[derive(KernelArgs)]
pub struct Scene<'a> {
    /// The root is the last.
    pub nodes: &'a [Node],
    pub spheres: &'a [Sphere],
}

#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[device_fn]
impl Sphere {
    /// How far the ray goes before it meets the surface.
    fn hit(&self, ray: Ray) -> Option<f32> {
        let offset = ray.origin - self.centre;
        let along = offset.dot(ray.direction);
        let discriminant = along * along - offset.dot(offset) + self.radius * self.radius;
        let reach = (discriminant >= 0.0).then(|| discriminant.sqrt())?;
        [-along - reach, -along + reach].into_iter().find(|&distance| distance > NEAREST_HIT)
    }
}

#[device_fn]
impl Material {
    /// The direction in which a ray goes on from a surface.
    fn scatter(self, direction: Vec3, normal: Vec3, rng: &mut Rng) -> Vec3 {
        match self {
            Self::Diffuse => normal + in_unit_ball(rng),
            Self::Metal { fuzz } => direction.reflect(normal) + fuzz * in_unit_ball(rng),
            Self::Glass { index } => through_glass(direction, normal, index, rng),
        }
    }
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
        if direction.dot(normal) < 0.0 { (normal, 1.0 / index) } else { (-1.0 * normal, index) };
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
impl Scene<'_> {
    /// The first sphere on a ray, and the distance to it.
    fn first_hit(&self, ray: Ray) -> Option<(f32, &Sphere)> {
        let inverse = vec3(1.0 / ray.direction.x, 1.0 / ray.direction.y, 1.0 / ray.direction.z);
        let (mut stack, mut top) = ([0; 32], 1);
        stack[0] = self.nodes.len() as u32 - 1;
        let (mut nearest, mut first) = (f32::INFINITY, None);
        while top > 0 {
            top -= 1;
            let node = &self.nodes[stack[top] as usize];
            let [a, b] = [node.low, node.high].map(|corner| (corner - ray.origin) * inverse);
            let enters = a.zip_with(b, f32::min).reduce(f32::max);
            let leaves = a.zip_with(b, f32::max).reduce(f32::min);
            if enters.max(0.0) > leaves.min(nearest) {
                continue;
            }
            match node.contents {
                Contents::Sphere(id) => {
                    if let Some(distance) = self.spheres[id as usize].hit(ray)
                        && distance < nearest
                    {
                        (nearest, first) = (distance, Some(id));
                    }
                }
                Contents::Nodes(left, right) => {
                    (stack[top], stack[top + 1]) = (left, right);
                    top += 2;
                }
            }
        }
        first.map(|id| (nearest, &self.spheres[id as usize]))
    }

    /// The light that comes back along a ray.
    fn trace(&self, mut ray: Ray, rng: &mut Rng) -> Vec3 {
        let mut weight = vec3(1.0, 1.0, 1.0);
        for _ in 0..BOUNCES {
            let Some((distance, sphere)) = self.first_hit(ray) else {
                return weight * vec3(0.7, 0.8, 0.9 + 0.1 * ray.direction.y);
            };
            let origin = ray.origin + distance * ray.direction;
            let normal = (origin - sphere.centre).unit();
            ray = Ray {
                origin,
                direction: sphere.material.scatter(ray.direction, normal, rng).unit(),
            };
            weight = weight * sphere.albedo;
        }
        Vec3::default()
    }

    /// The mean of `samples` paths through a pixel of a square picture.
    pub fn shade(&self, [row, column]: [usize; 2], side: usize, samples: u32) -> Vec3 {
        let mut rng = Rng::new(1, (row * side + column) as u64);
        let paths = (0..samples).map(|_| {
            let [x, y] = [column, row].map(|at| (at as f32 + rng.uniform::<f32>()) / side as f32);
            let direction = vec3(x - 0.5, 0.3 - y, 1.0).unit();
            self.trace(Ray { origin: vec3(0.0, 2.5, -12.0), direction }, &mut rng)
        });
        (1.0 / samples as f32) * paths.fold(Vec3::default(), |sum, light| sum + light)
    }
}

#[kernel]
pub fn render(scene: Scene<'_>, samples: u32, image: &mut View<Vec3, 2>) {
    let pixel = [global_id(0), global_id(1)];
    image[pixel] = scene.shade(pixel, image.dim(0), samples);
}
