//! The spheres, and the tree of boxes around them. This runs on the host.

use super::tracer::{Contents, Material, Node, Sphere};
use super::vector::vec3;

/// A large sphere for the ground, and a small one for each place and colour in the unit cube.
pub fn spheres(numbers: impl Iterator<Item = [f32; 5]>) -> Vec<Sphere> {
    let ground = Sphere {
        centre: vec3(0.0, -100.0, 0.0),
        radius: 100.0,
        albedo: vec3(0.5, 0.5, 0.5),
        material: Material::Diffuse,
    };
    let materials =
        [Material::Diffuse, Material::Metal { fuzz: 0.1 }, Material::Glass { index: 1.5 }];
    let small =
        numbers.zip(materials.into_iter().cycle()).map(|([x, z, red, green, blue], material)| {
            let centre = vec3(16.0 * x - 8.0, 0.3, 16.0 * z - 8.0);
            Sphere { centre, radius: 0.35, albedo: vec3(red, green, blue), material }
        });
    std::iter::once(ground).chain(small).collect()
}

/// A tree over the spheres, with its root last.
pub fn tree(spheres: &[Sphere]) -> Vec<Node> {
    let mut nodes = Vec::new();
    add_tree(&mut nodes, spheres, &mut Vec::from_iter(0..spheres.len() as u32), true);
    nodes
}

/// Adds a tree over the spheres `ids`, halving them along x and z in turn, and gives its root.
fn add_tree(nodes: &mut Vec<Node>, spheres: &[Sphere], ids: &mut [u32], along_x: bool) -> u32 {
    let node = if let [id] = *ids {
        let Sphere { centre, radius, .. } = spheres[id as usize];
        let reach = vec3(radius, radius, radius);
        Node { low: centre - reach, high: centre + reach, contents: Contents::Sphere(id) }
    } else {
        let key = |id: &u32| {
            let centre = spheres[*id as usize].centre;
            if along_x { centre.x } else { centre.z }
        };
        ids.sort_by(|a, b| key(a).total_cmp(&key(b)));
        let halves: [_; 2] = ids.split_at_mut(ids.len() / 2).into();
        let [left, right] = halves.map(|half| add_tree(nodes, spheres, half, !along_x));
        let (a, b) = (nodes[left as usize], nodes[right as usize]);
        let (low, high) = (a.low.zip_with(b.low, f32::min), a.high.zip_with(b.high, f32::max));
        Node { low, high, contents: Contents::Nodes(left, right) }
    };
    nodes.push(node);
    nodes.len() as u32 - 1
}
