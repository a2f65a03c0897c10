//! The engine's names that several questions share. A script's own declarations are never looked up here.

/// The types whose values nothing else can change.
pub(super) const VALUE_TYPES: &str = "bool int float String StringName NodePath Vector2 Vector2i Vector3 Vector3i \
    Vector4 Vector4i Rect2 Rect2i Transform2D Transform3D Plane Quaternion AABB Basis Projection Color RID";
/// The global functions whose result depends on their arguments alone.
pub(super) const PURE_FUNCTIONS: &str = "abs absf absi acos acosh angle_difference asin asinh assert atan atan2 atanh \
    bezier_derivative bezier_interpolate ceil ceilf ceili char clamp clampf clampi Color8 cos cosh cubic_interpolate \
    db_to_linear deg_to_rad ease exp floor floorf floori fmod fposmod inverse_lerp is_equal_approx is_finite is_inf \
    is_instance_of is_instance_valid is_nan is_same is_zero_approx len lerp lerp_angle lerpf linear_to_db log max maxf \
    maxi min minf mini move_toward nearest_po2 ord pingpong posmod pow rad_to_deg range remap rotate_toward round \
    roundf roundi sign signf signi sin sinh smoothstep snapped snappedf snappedi sqrt step_decimals str tan tanh \
    typeof wrap wrapf wrapi";
/// Godot calls these global functions even where the script has a function of the same name.
pub(super) const RANDOM_FUNCTIONS: &str = "randf randf_range randfn randi randi_range randomize seed";
/// The engine's signals that come from a later step or frame, never from a node that is made or enters the tree.
pub(super) const LATER_SIGNALS: &str = "body_entered body_exited body_shape_entered body_shape_exited area_entered \
    area_exited area_shape_entered area_shape_exited input_event mouse_entered mouse_exited screen_entered \
    screen_exited timeout finished animation_finished animation_looped velocity_computed";

/// `list` has spaces between its names.
pub(super) fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}
