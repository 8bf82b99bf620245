flatmech::mechanism! {
    mod triangle {
        body left = beam { mass: -1 kg, length: 1 m };
        body right = beam { mass: 1 kg, length: 1 m };
        joint a = revolute(ground, left);
        joint b = revolute(ground.at([1, 0] m), right);
        joint c = revolute(left.tip, right.tip);
    }
}

fn main() {}
