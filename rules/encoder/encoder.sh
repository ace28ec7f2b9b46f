# Gives every call the string of a function without parameters.
id=0
while read -r request; do
    echo "{\"id\": $id, \"string\": \"vp\"}"
    id=$((id + 1))
done
